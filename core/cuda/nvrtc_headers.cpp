#include "core/cuda/nvrtc_headers.hpp"

#include <cstdlib>
#include <fstream>

namespace warptune::cuda {

// Without a temporary folder they stay in memory, which serves every kernel that needs no libcu++.
SuppliedHeaders::SuppliedHeaders(const Headers& headers, Release release) {
  if (release < Release{12, 6}) {
    std::error_code error;
    std::string name = fs::temp_directory_path(error) / "warptune-XXXXXX";
    if (!error && ::mkdtemp(name.data()) != nullptr) folder_ = name;
  }
  for (const auto& header : headers) {
    // Such a name is meant to take the place of a toolkit's file.
    if (folder_.empty() || header.first.starts_with("../") || !write(header))
      in_memory_.push_back(&header);
  }
}

SuppliedHeaders::~SuppliedHeaders() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

bool SuppliedHeaders::write(const Headers::value_type& header) const {
  const fs::path path = folder_ / header.first;
  std::error_code shown_by_writing;
  fs::create_directories(path.parent_path(), shown_by_writing);
  std::ofstream file(path);
  // Diagnostics and __FILE__ must not show the folder, whose name is new each time.
  file << "#line 1 \"" << header.first << "\"\n" << header.second << std::flush;
  return file.good();
}

}  // namespace warptune::cuda

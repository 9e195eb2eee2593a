#include "core/cuda/precompiled_headers.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "core/support/hash.hpp"
#include "core/support/text.hpp"

namespace warptune::cuda {
namespace {

constexpr std::size_t most_precompiled_files = 2;
/// CUB's takes 180 MB, and there is a compiler on each core.
constexpr std::uintmax_t room_for_each_core = most_precompiled_files * (std::uintmax_t{256} << 20);
/// Headers that give less are parsed as fast as the file is read.
constexpr std::uintmax_t least_useful_bytes = std::uintmax_t{16} << 20;

}  // namespace

std::string PrecompiledHeaders::opening(const std::string& includes) {
  return includes + "#pragma nv_hdrstop\n";
}

std::optional<fs::path> PrecompiledHeaders::file_for(const std::string& includes,
                                                     std::vector<std::string> options,
                                                     const std::string& architecture) {
  if (includes.empty() || api_.release < Release{12, 8}) return std::nullopt;
  options.push_back("--gpu-architecture=" + architecture);
  const std::string key = includes + join(options, "\n");
  if (!files_.contains(key)) {
    if (files_.size() == most_precompiled_files) return std::nullopt;
    files_.emplace(key, make(includes, std::move(options)));
  }
  const FileDescriptor& file = files_.at(key);
  return file ? std::optional<fs::path>(path_of(file)) : std::nullopt;
}

// The headers are compiled alone, so that the file has a name only for the last moment.
FileDescriptor PrecompiledHeaders::make(const std::string& includes,
                                        std::vector<std::string> options) const {
  std::error_code error;
  const fs::path folder = fs::temp_directory_path(error);
  if (error || fs::space(folder, error).available <
                   room_for_each_core * std::max(1U, std::thread::hardware_concurrency()))
    return FileDescriptor();
  const fs::path file = folder / ("warptune-" + unique_token() + ".pch");
  options.push_back("--create-pch=" + file.string());
  CompileRequest headers_alone;
  headers_alone.source = opening(includes) + "struct warptune_end_of_headers;\n";
  const bool useful = run_nvrtc(api_, headers_alone, options).compiled &&
                      fs::file_size(file, error) >= least_useful_bytes && !error;
  FileDescriptor held(useful ? ::open(file.c_str(), O_RDONLY | O_CLOEXEC) : -1);
  fs::remove(file, error);
  return held;
}

}  // namespace warptune::cuda

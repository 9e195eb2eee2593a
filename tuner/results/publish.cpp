#include "tuner/results/publish.hpp"

#include <algorithm>

#include "cache/measurements.hpp"
#include "cache/wrong_index.hpp"
#include "core/support/files.hpp"
#include "tuner/results/cached_sets.hpp"
#include "tuner/results/kernel_tuner.hpp"

namespace warptune {
namespace {

// A launcher that loses a race for one of these compiles instead.
void remove_other_binaries(const EntryFolder& folder, const std::vector<fs::path>& wanted) {
  for (const fs::path& file : list_folder(folder.path)) {
    std::error_code already_gone;
    if (file.extension() == ".bin" && std::ranges::count(wanted, file) == 0) {
      fs::remove(file, already_gone);
    }
  }
}

// The old winner's binaries go last, so that a full disk costs the old entry nothing.
void publish_entry(const EntryFolder& folder, const Entry& entry, const FindBinary& find_binary) {
  std::vector<fs::path> wanted;
  for (const std::string& digest : entry.binaries) {
    const auto packed = find_binary(entry, digest);
    if (!packed) continue;
    wanted.push_back(folder.binary_file(digest));
    if (packed != read_file_if_present(wanted.back())) replace_file(wanted.back(), *packed);
  }
  write_entry(folder, entry);
  remove_other_binaries(folder, wanted);
}

}  // namespace

void publish(const EntryFolder& folder, const FindBinary& find_binary) {
  // Another run may have written meanwhile. It will publish too, and readers notice the gap, so a
  // few tries are enough.
  for (int tries = 0; tries < 3; ++tries) {
    const History history = read_history(folder);
    if (history.journals.empty()) return;
    add_to_wrong_index(folder, wrong_configurations(history));
    if (const auto entry = derive_entry(history)) {
      publish_entry(folder, *entry, find_binary);
    } else {
      std::error_code absent;
      fs::remove(folder.entry_file(), absent);
    }
    replace_file(folder.results_file(),
                 write_kernel_tuner(set_from_history(history), history.coverage));
    if (journals_in(folder) == history.coverage) return;
  }
}

}  // namespace warptune

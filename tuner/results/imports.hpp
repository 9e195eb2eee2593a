#pragma once

#include <set>

#include "cache/layout.hpp"
#include "tuner/results/result_set.hpp"

// Other tuners' results in a cache: imported-<device>/<kernel>/<digest>.json.
namespace warptune {

constexpr std::string_view imported_prefix = "imported-";

/// The files of the imported sets with this title, of every device.
std::vector<std::filesystem::path> imported_files(const CacheLayout& cache,
                                                  const std::string& title);

/// The names of the devices in a folder of imports. Names that differ only in case or punctuation
/// can share a folder, as after a merge.
std::set<std::string> imported_device_names(const CacheLayout& cache, const std::string& folder);

struct StoredImport {
  std::filesystem::path file;
  /// False where the cache held these very results already.
  bool is_new = false;
};
/// Marks the set as imported, and stores it where no launcher looks.
StoredImport store_import(const CacheLayout& cache, ResultSet set);

}  // namespace warptune

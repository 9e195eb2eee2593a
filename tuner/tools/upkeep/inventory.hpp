#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cache/dispatcher.hpp"
#include "cache/journal.hpp"

namespace warptune {

/// An entry's folder, that of a kernel's dispatchers, or an imported file.
struct Holding {
  fs::path path;
  /// The name of the device's folder.
  std::string device;
  std::string space;
  Settings problem;
  bool imported = false;
  /// Set for a folder of dispatchers. It is empty where a survey has not ended.
  std::optional<std::vector<Dispatcher>> dispatchers;
  /// The configurations that have a result.
  std::size_t results = 0;
  std::optional<Settings> winner;
  std::optional<double> time_ms;
  /// Whether a run of this cache compared the winner's outputs with a reference's.
  bool verified = false;
  /// When its last run began. For a file that tells no such time, when that was written.
  std::string updated;
  std::uint64_t bytes = 0;
  std::vector<std::string> damage;
  bool of_newer_format = false;
};

/// An empty member matches everything.
struct HoldingFilter {
  /// The name of a device's folder, or the selector of a device that is present.
  std::string device;
  std::string space;
};

/// By device, space and problem. Writes nothing.
std::vector<Holding> list_holdings(const CacheLayout& cache, const HoldingFilter& filter);

std::vector<fs::path> imported_files(const CacheLayout& cache);

struct Footprint {
  std::uint64_t bytes = 0;
  std::chrono::system_clock::time_point written;
};
/// Of a file, or the sum and the latest of all files below a folder. Follows no link.
Footprint footprint_of(const fs::path& path);

}  // namespace warptune

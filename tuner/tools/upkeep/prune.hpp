#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tuner/tools/upkeep/inventory.hpp"

namespace warptune {

/// With no member set: what the cache no longer needs. Else all that matches every member.
struct PruneChoice {
  HoldingFilter filter;
  std::uint64_t older_than_days = 0;
};

/// What goes for one reason: an entry, an imported file, or many files of a kind.
struct Removal {
  /// Relative to the cache.
  std::string what;
  std::string reason;
  std::uint64_t bytes = 0;
  std::vector<fs::path> paths;
};

/// Writes nothing. Spares what a newer release wrote, and what lies outside the cache behind a
/// link.
std::vector<Removal> plan_pruning(const CacheLayout& cache, const PruneChoice& choice);

/// Readers see each entry whole or not at all.
void prune(const CacheLayout& cache, const std::vector<Removal>& removals);

}  // namespace warptune

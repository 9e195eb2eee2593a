#pragma once

#include <span>
#include <string>
#include <vector>

#include "tuner/results/result_set.hpp"
#include "tuner/search/budget.hpp"
#include "tuner/search/shard.hpp"
#include "tuner/workers/live_evaluator.hpp"

namespace warptune {

struct TuningOptions {
  std::string strategy = "auto";
  std::uint64_t seed = 0;
  Budget budget;
  /// Guide the search, beside what the cache holds.
  std::span<const ResultSet> warm_starts;
  /// Measure again what earlier runs measured.
  bool retune = false;
  /// The compute-sanitizer under which the finalists run. Empty for none.
  fs::path sanitizer;
  /// Where there are any, no search is made: these are measured and entered in the finals.
  std::vector<Settings> extra_finalists;
  /// Of a host loop too, where otherwise the winner alone gets the strict checks.
  bool checks_all_finalists = false;
  /// For a strategy that does not learn.
  Shard shard;
  WorkerOptions workers;
};

/// With the strategy and the budget of the space's `search:`. Throws InputError.
TuningOptions options_stated_by(const Space& space);

}  // namespace warptune

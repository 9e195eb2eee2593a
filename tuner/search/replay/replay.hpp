#pragma once

#include "tuner/search/budget.hpp"
#include "tuner/search/replay/recorded_space.hpp"
#include "tuner/search/strategy.hpp"

namespace warptune {

struct ReplayOptions {
  std::string strategy = "auto";
  /// Its seconds are simulated ones.
  Budget budget;
  /// How many are in flight. They compile side by side, and take turns on one device.
  std::size_t jobs = 1;
  std::vector<std::shared_ptr<const WarmStartPrior>> priors;
};

struct ReplayStep {
  const Record* record;
  /// The simulated time at which its result came in.
  double seconds;
  /// Of the best so far. See RecordedSpace::quality_of().
  double quality;
};

/// One search, in the order in which its results came in.
using ReplayTrial = std::vector<ReplayStep>;

/// Runs the loop of live tuning with the recording in the place of compilers and device.
ReplayTrial replay(const RecordedSpace& recorded, const ReplayOptions& options, std::uint64_t seed);

}  // namespace warptune

#pragma once

#include "tuner/tools/record/replayer.hpp"

namespace warptune::recorded {

/// How near the default's replay comes to the recorded output.
enum class Match : std::uint8_t { not_tried, exact, within_tolerance, failed };
std::string name_of(Match match);

struct Reproduction {
  Build build;
  /// With the outputs that the replays have shown.
  Plan plan;
  Match match = Match::not_tried;
  /// Why the default is not exact, and what that may come from.
  std::string explanation{};
  double time_ms = 0;
};

/// Replays the default under each of the builds, and takes the one that comes nearest.
Reproduction reproduce(const SpaceSources& from, const std::vector<Build>& builds, const Plan& plan,
                       Replayer& replayer);

/// Without a replay, whatever no pointer declares const may be an output.
Reproduction assume_reproduced(const Build& build, Plan plan);

}  // namespace warptune::recorded

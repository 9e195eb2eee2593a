#pragma once

#include "tuner/results/result_set.hpp"

namespace warptune {

/// Whether chance explains the difference between two records' scores, which must be above 0.
bool are_within_noise(const Record& a, const Record& b);

/// What one parameter does to the time on one device.
struct Effect {
  /// The share of the variance of log time that this parameter explains alone, less what chance
  /// would. Nothing where too few results tell, or where the source keeps its winners alone.
  std::optional<double> importance;
  /// The values with which the best time is reached within noise, the winner's first.
  std::vector<std::uint32_t> best_values;
  /// For each value, whether any configuration with it was tried.
  std::vector<bool> tried;
};

/// For each of the set's parameters. `ranked` is the set's ranking, and must not be empty.
std::vector<Effect> effects_of(const ResultSet& set, const std::vector<const Record*>& ranked);

}  // namespace warptune

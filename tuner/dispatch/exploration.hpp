#pragma once

#include <cstdint>
#include <span>

#include "tuner/dispatch/share_table.hpp"

namespace warptune {

/// How much a survey may do. Each step has a share of it.
struct SurveyEffort {
  double seconds = 20;
  /// Distinct configurations.
  std::size_t most_candidates = SIZE_MAX;
  std::uint64_t seed = 0;
};

/// Searches for fast configurations at these shapes, until the evaluator's clock shows `until`.
void explore(Survey& survey, std::span<const WeightedShape> shapes, const SurveyEffort& effort,
             double until);

/// Up to `count` of the survey's candidates that are not timed at the shape, and may be the best
/// there. The likeliest come first.
std::vector<std::size_t> most_promising(Survey& survey, const SpeedModel& model,
                                        const SurveyedShape& surveyed, std::size_t count);

/// How many measurements the shape is worth, where no one shape may take much of the time.
std::size_t affordable_at(const Survey& survey, const Shape& shape, const SurveyEffort& effort);

}  // namespace warptune

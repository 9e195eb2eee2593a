#pragma once

#include <utility>
#include <vector>

namespace warptune {

/// Costs as the model's targets: higher is better, with mean 0 and variance 1. Differences among
/// the good count for more than those among the bad, and a failure counts as a poor result.
std::vector<float> normalised_scores(std::vector<double> costs);

/// Shifts and scales to mean 0 and variance 1, and returns the mean and deviation that there were.
std::pair<float, float> standardise(std::vector<float>& values);

}  // namespace warptune

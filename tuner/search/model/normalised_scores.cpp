#include "tuner/search/model/normalised_scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/search/model/observation.hpp"

namespace warptune {
namespace {

// Tukey's approximation of the normal distribution's quantile.
double normal_score(double share) {
  return 4.91 * (std::pow(share, 0.14) - std::pow(1 - share, 0.14));
}

}  // namespace

std::pair<float, float> standardise(std::vector<float>& values) {
  const auto count = static_cast<double>(std::max<std::size_t>(values.size(), 1));
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const float value : values) squares += (value - mean) * (value - mean);
  const double deviation = std::sqrt(squares / count) + 1e-9;
  for (float& value : values) value = static_cast<float>((value - mean) / deviation);
  return {static_cast<float>(mean), static_cast<float>(deviation)};
}

std::vector<float> normalised_scores(std::vector<double> costs) {
  // The best often lies just short of a limit, so a failure as bad as the worst would hide it.
  constexpr double failure_quantile = 0.7;
  constexpr double speed_exponent = 0.4;
  constexpr float weight_of_rank = 0.5F;

  std::vector<double> sorted = costs;
  std::erase(sorted, failure_cost);
  if (sorted.empty()) return std::vector<float>(costs.size());
  std::ranges::sort(sorted);
  const auto successes = static_cast<double>(sorted.size());
  const double imputed = sorted[static_cast<std::size_t>(failure_quantile * successes)];
  // The more there are of them, the more it pays to keep away.
  const double failures = 1 - successes / static_cast<double>(costs.size());
  const double worst_ratio = std::max(sorted.back() / imputed, 1.1);
  std::ranges::replace(costs, failure_cost, imputed * std::pow(worst_ratio, failures));
  sorted = costs;
  std::ranges::sort(sorted);

  std::vector<float> speeds;
  std::vector<float> ranks;
  for (const double cost : costs) {
    const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), cost);
    const auto behind = (sorted.end() - first) + (sorted.end() - end);
    speeds.push_back(static_cast<float>(std::pow(sorted[0] / cost, speed_exponent)));
    ranks.push_back(static_cast<float>(
        normal_score(static_cast<double>(behind) / static_cast<double>(2 * costs.size()))));
  }
  standardise(speeds);
  standardise(ranks);
  for (std::size_t i = 0; i < speeds.size(); ++i) speeds[i] += weight_of_rank * ranks[i];
  standardise(speeds);
  return speeds;
}

}  // namespace warptune

#include "tuner/tools/compare/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/base/statistics.hpp"

namespace warptune {
namespace {

// Omega squared: unlike the plain share of variance, it does not grow with the number of values.
std::optional<double> explained_share(const std::vector<const Record*>& ranked,
                                      const std::vector<double>& logs, std::size_t parameter,
                                      std::size_t value_count) {
  const auto count = static_cast<double>(logs.size());
  const double mean = std::accumulate(logs.begin(), logs.end(), 0.0) / count;
  std::vector<double> sums(value_count);
  std::vector<double> counts(value_count);
  double total = 0;
  for (std::size_t i = 0; i < ranked.size(); ++i) {
    sums[ranked[i]->point[parameter]] += logs[i] - mean;
    ++counts[ranked[i]->point[parameter]];
    total += (logs[i] - mean) * (logs[i] - mean);
  }
  double between = 0;
  double groups = 0;
  for (std::size_t value = 0; value < value_count; ++value) {
    if (counts[value] == 0) continue;
    between += sums[value] * sums[value] / counts[value];
    ++groups;
  }
  if (groups < 2 || count <= groups) return std::nullopt;
  if (total == 0) return 0;
  const double chance = (total - between) / (count - groups);
  return std::clamp((between - (groups - 1) * chance) / (total + chance), 0.0, 1.0);
}

}  // namespace

// A gap between two means that their medians lack comes from a few wild samples.
bool are_within_noise(const Record& a, const Record& b) {
  const double noise =
      std::max(least_difference, std::hypot(a.noise.value_or(0), b.noise.value_or(0)));
  const auto are_near = [&](double x, double y) { return std::abs(std::log(x / y)) <= noise; };
  return are_near(*a.score, *b.score) ||
         are_near(a.median_ms.value_or(*a.score), b.median_ms.value_or(*b.score));
}

std::vector<Effect> effects_of(const ResultSet& set, const std::vector<const Record*>& ranked) {
  std::vector<double> logs;
  logs.reserve(ranked.size());
  for (const Record* record : ranked) logs.push_back(std::log(*set.cost_of(*record)));

  std::vector<Effect> effects(set.names.size());
  for (std::size_t parameter = 0; parameter < effects.size(); ++parameter) {
    Effect& effect = effects[parameter];
    const std::size_t value_count = set.values[parameter].size();
    if (!set.winners_only)
      effect.importance = explained_share(ranked, logs, parameter, value_count);
    effect.tried.resize(value_count);
    for (const Record& record : set.records) effect.tried[record.point[parameter]] = true;
    // Only a value's best result is asked, or one wild record far behind would make it a best
    // value.
    std::vector<bool> seen(value_count);
    for (std::size_t i = 0; i < ranked.size(); ++i) {
      const std::uint32_t value = ranked[i]->point[parameter];
      if (!seen[value] && (logs[i] <= logs[0] || are_within_noise(*ranked[i], *ranked[0])))
        effect.best_values.push_back(value);
      seen[value] = true;
    }
  }
  return effects;
}

}  // namespace warptune

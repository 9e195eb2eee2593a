#include "tuner/search/model/warm_start_prior.hpp"

#include <algorithm>
#include <cmath>

#include "tuner/results/result_set.hpp"
#include "tuner/search/model/normalised_scores.hpp"
#include "tuner/search/model/observation.hpp"

namespace warptune {
namespace {

/// A parameter that the domain varies and the set has too.
struct SharedAxis {
  std::size_t here;
  std::size_t there;
  /// For each of the set's values, the domain's index.
  std::vector<std::optional<std::uint32_t>> indices;
};

SharedAxis match_values(std::size_t here, const Axis& axis, std::size_t there,
                        const Value::List& values) {
  std::unordered_map<std::string, std::uint32_t> index_of;
  for (std::uint32_t i = 0; i < axis.size(); ++i) index_of.emplace(loosely(axis.values[i]), i);
  SharedAxis shared{here, there, {}};
  for (const Value& value : values) {
    const auto found = index_of.find(loosely(value));
    shared.indices.push_back(found == index_of.end() ? std::nullopt : std::optional(found->second));
  }
  return shared;
}

/// Best first, with index 0 for each parameter that the set lacks.
std::vector<Observation> translate_records(const ResultSet& set,
                                           const std::vector<SharedAxis>& shared,
                                           std::size_t parameters) {
  std::vector<Observation> observations;
  for (const Record& record : set.records) {
    Point point(parameters);
    const bool listed = std::ranges::all_of(shared, [&](const SharedAxis& axis) {
      const auto index = axis.indices[record.point[axis.there]];
      point[axis.here] = index.value_or(0);
      return index.has_value();
    });
    if (listed)
      observations.push_back({std::move(point), set.cost_of(record).value_or(failure_cost)});
  }
  std::ranges::stable_sort(observations, {}, &Observation::cost);
  return observations;
}

}  // namespace

std::shared_ptr<const WarmStartPrior> WarmStartPrior::from(const ResultSet& set,
                                                           const Domain& domain) {
  constexpr std::size_t most_best_points = 24;
  constexpr std::size_t fewest_to_predict = 8;
  auto prior = std::make_shared<WarmStartPrior>(domain);
  std::vector<SharedAxis> shared;
  for (const std::size_t here : domain.varied()) {
    const Axis& axis = domain.axes()[here];
    const std::size_t there = std::ranges::find(set.names, axis.name) - set.names.begin();
    if (there == set.names.size()) {
      prior->foreign_.push_back(here);
    } else {
      shared.push_back(match_values(here, axis, there, set.values[there]));
    }
  }
  if (shared.empty() && !domain.varied().empty()) return nullptr;
  const std::vector<Observation> results = translate_records(set, shared, domain.axes().size());
  if (results.empty() || results[0].failed()) return nullptr;

  const double fastest = results[0].cost;
  const double slowest =
      std::find_if_not(results.rbegin(), results.rend(), std::mem_fn(&Observation::failed))->cost;
  const double floor = fastest / slowest;
  std::vector<std::pair<Point, float>> rated;
  for (const Observation& result : results) {
    const double speed = fastest / result.cost;
    const auto rating =
        static_cast<float>(floor < 1 ? std::max(0.0, speed - floor) / (1 - floor) : speed);
    // Of the results that differ only in what the domain lacks, the best counts.
    if (!prior->measured_.emplace(result.point, rating).second) continue;
    rated.emplace_back(result.point, rating);
    if (result.failed() || prior->best_points_.size() == most_best_points) continue;
    const auto mended = domain.mend(result.point);
    if (mended && prior->shared_part(*mended) == result.point)
      prior->best_points_.push_back(*mended);
  }
  if (rated.size() >= fewest_to_predict && !set.winners_only) prior->fit(rated);
  return prior;
}

void WarmStartPrior::fit(const std::vector<std::pair<Point, float>>& best_first) {
  constexpr std::size_t best_kept = 64;
  constexpr std::size_t others_kept = 96;
  const std::size_t stride = best_first.size() / others_kept + 1;
  FeatureRows rows;
  std::vector<float> targets;
  for (std::size_t i = 0; i < best_first.size(); i += i < best_kept ? 1 : stride) {
    encoding_.append(best_first[i].first, rows);
    targets.push_back(best_first[i].second);
  }
  std::tie(mean_, deviation_) = standardise(targets);
  model_ = std::make_unique<GaussianProcess>(encoding_.features());
  model_->revise(rows, targets, 12);
  model_->fit(rows, targets);
}

Point WarmStartPrior::shared_part(Point point) const {
  for (const std::size_t parameter : foreign_) point[parameter] = 0;
  return point;
}

std::vector<float> WarmStartPrior::ratings(const std::vector<Point>& points) const {
  constexpr std::size_t most_remembered = 20'000;
  if (predicted_.size() > most_remembered) predicted_.clear();
  std::vector<float> result(points.size());
  std::vector<std::size_t> unknown;
  FeatureRows rows;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const Point point = shared_part(points[i]);
    if (const auto measured = measured_.find(point); measured != measured_.end()) {
      result[i] = measured->second;
    } else if (const auto predicted = predicted_.find(point); predicted != predicted_.end()) {
      result[i] = predicted->second;
    } else {
      unknown.push_back(i);
      encoding_.append(point, rows);
    }
  }
  if (unknown.empty()) return result;
  // A guess must not outrank the winner that was measured.
  constexpr float best_guess = 0.95F;
  const std::vector<float> means = model_->means(rows);
  for (std::size_t k = 0; k < unknown.size(); ++k) {
    result[unknown[k]] = std::clamp(mean_ + deviation_ * means[k], 0.0F, best_guess);
    predicted_.emplace(shared_part(points[unknown[k]]), result[unknown[k]]);
  }
  return result;
}

}  // namespace warptune

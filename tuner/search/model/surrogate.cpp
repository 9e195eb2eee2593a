#include "tuner/search/model/surrogate.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "tuner/search/model/normalised_scores.hpp"

namespace warptune {
namespace {

/// Bounds the time of a choice, which grows with the square of the points in the model.
constexpr std::size_t most_training_points = 240;

std::vector<std::shared_ptr<const WarmStartPrior>> predicting(
    std::vector<std::shared_ptr<const WarmStartPrior>> priors) {
  std::erase_if(priors, [](const auto& prior) { return !prior->predicts(); });
  return priors;
}

// Each prior's rating is one more input. They start with equal slopes, which the results then
// move to those that predict this device, and to 0 or below for one that misleads.
std::vector<Feature> with_priors(std::vector<Feature> features, std::size_t priors) {
  if (priors == 0) return features;
  const float share = 1 / static_cast<float>(priors);
  for (Feature& feature : features) feature.slope /= 2;
  const Feature rating{.relevance = 4 * share, .slope = 3 * share, .slope_variance = 5 * share};
  features.insert(features.end(), priors, rating);
  return features;
}

double expected_excess(double lead, double deviation) {
  const double z = lead / deviation;
  const double density = std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  return lead * std::erfc(-z / std::numbers::sqrt2) / 2 + deviation * density;
}

std::size_t differences_between(const Point& a, const Point& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), std::size_t{0}, std::plus{},
                            std::not_equal_to{});
}

}  // namespace

Surrogate::Surrogate(const Domain& domain,
                     std::vector<std::shared_ptr<const WarmStartPrior>> priors)
    : encoding_(domain),
      priors_(predicting(std::move(priors))),
      process_(with_priors(encoding_.features(), priors_.size())) {}

void Surrogate::add(const Observation& observation) {
  const auto cost_at = [&](std::size_t i) { return observations_[i].cost; };
  ranking_.insert(std::ranges::upper_bound(ranking_, observation.cost, {}, cost_at),
                  observations_.size());
  observations_.push_back(observation);
  if (!observation.failed()) ++successes_;
}

std::vector<Point> Surrogate::best_points(std::size_t most) const {
  std::vector<Point> points;
  for (std::size_t i = 0; i < std::min(most, successes_); ++i)
    points.push_back(observations_[ranking_[i]].point);
  return points;
}

// The best show where to look, the latest where it has just looked, and a sample of the rest where
// not to.
std::vector<std::size_t> Surrogate::training_set() const {
  const std::size_t count = observations_.size();
  if (count <= most_training_points) return ranking_;
  constexpr std::size_t third = most_training_points / 3;
  std::vector<std::size_t> chosen;
  for (std::size_t i = 0; i < third; ++i) {
    chosen.push_back(ranking_[i]);
    chosen.push_back(count - 1 - i);
    chosen.push_back(ranking_[third + (i + 1) * (count - third - 1) / third]);
  }
  std::ranges::sort(chosen);
  chosen.erase(std::unique(chosen.begin(), chosen.end()), chosen.end());
  return chosen;
}

FeatureRows Surrogate::rows_of(const std::vector<Point>& points) const {
  constexpr float usual_rating = 1.0F / 3;
  std::vector<std::vector<float>> ratings;
  for (const auto& prior : priors_) ratings.push_back(prior->ratings(points));
  FeatureRows rows;
  for (std::size_t i = 0; i < points.size(); ++i) {
    encoding_.append(points[i], rows);
    for (const std::vector<float>& of_prior : ratings) rows.push_back(of_prior[i] - usual_rating);
  }
  return rows;
}

float Surrogate::refit(const std::vector<Point>& in_flight) {
  std::vector<Point> points;
  std::vector<double> costs;
  for (const std::size_t i : training_set()) {
    points.push_back(observations_[i].point);
    costs.push_back(observations_[i].cost);
  }
  const std::size_t awaited = std::min(in_flight.size(), most_training_points / 2);
  points.insert(points.end(), in_flight.end() - static_cast<std::ptrdiff_t>(awaited),
                in_flight.end());
  const FeatureRows rows = rows_of(points);
  std::vector<float> scores = normalised_scores(std::move(costs));

  const std::size_t count = observations_.size();
  if (successes_ > 1 && count > revised_at_ + revised_at_ / 16) {
    // A resumed run has many results at once, and more steps to make up.
    process_.revise(rows, scores, count > 2 * revised_at_ + 8 ? 16 : 3);
    revised_at_ = count;
  }
  process_.fit(rows, scores);
  for (const float hoped_for : process_.means(rows_of(in_flight))) scores.push_back(hoped_for);
  return scores.empty() ? 0 : std::ranges::max(scores);
}

std::vector<double> Surrogate::expected_gains(const std::vector<Point>& points,
                                              const std::vector<Point>& in_flight) {
  const float to_beat = refit(in_flight);
  const auto predictions = process_.predict(rows_of(points));
  const auto results = static_cast<double>(observations_.size());
  // The round values are a coarse grid, which is worth searching first. Priors know better.
  constexpr double first_aversion = 3;
  constexpr double results_to_fade = 10;
  const double aversion = has_priors() ? 0 : first_aversion * std::exp(-results / results_to_fade);
  std::vector<double> gains;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const auto [mean, deviation] = predictions[i];
    // Until two results differ there is no scale for a gain, so the priors' word is taken.
    gains.push_back(successes_ < 2 && in_flight.size() < 2
                        ? mean
                        : expected_excess(mean - to_beat, deviation) *
                              std::exp(-aversion * encoding_.oddness(points[i])));
  }
  return gains;
}

std::vector<double> Surrogate::opening_scores(const std::vector<Point>& points,
                                              const std::vector<Point>& in_flight) const {
  constexpr double weight_of_priors = 3;
  constexpr std::size_t most_compared = 64;
  std::vector<Point> others = in_flight;
  for (std::size_t i = 0; i < std::min(observations_.size(), most_compared); ++i)
    others.push_back(observations_[observations_.size() - 1 - i].point);
  // Where all of those fail, the priors were wrong.
  const double trust =
      weight_of_priors / (1 + static_cast<double>(observations_.size() - successes_) / 2);
  std::vector<double> scores;
  for (const Point& point : points) {
    std::size_t nearest = point.size();
    for (const Point& other : others)
      nearest = std::min(nearest, differences_between(point, other));
    scores.push_back(static_cast<double>(nearest) -
                     trust * (encoding_.oddness(point) + encoding_.eccentricity(point)));
  }
  return scores;
}

}  // namespace warptune

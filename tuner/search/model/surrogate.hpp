#pragma once

#include "tuner/search/model/observation.hpp"
#include "tuner/search/model/warm_start_prior.hpp"

namespace warptune {

/// What the results so far, and the priors, say of points that have not been tried.
class Surrogate {
 public:
  Surrogate(const Domain& domain, std::vector<std::shared_ptr<const WarmStartPrior>> priors);

  void add(const Observation& observation);
  [[nodiscard]] bool has_priors() const { return !priors_.empty(); }
  [[nodiscard]] std::size_t successes() const { return successes_; }
  /// Best first, without failures.
  [[nodiscard]] std::vector<Point> best_points(std::size_t most) const;

  /// For when there is nothing to model yet. High for round, middling points that are unlike all
  /// that were tried.
  [[nodiscard]] std::vector<double> opening_scores(const std::vector<Point>& points,
                                                   const std::vector<Point>& in_flight) const;
  /// By how much each point is expected to beat the best, on no fixed scale.
  std::vector<double> expected_gains(const std::vector<Point>& points,
                                     const std::vector<Point>& in_flight);

 private:
  [[nodiscard]] std::vector<std::size_t> training_set() const;
  [[nodiscard]] FeatureRows rows_of(const std::vector<Point>& points) const;
  /// Returns the score to beat.
  float refit(const std::vector<Point>& in_flight);

  Encoding encoding_;
  std::vector<std::shared_ptr<const WarmStartPrior>> priors_;
  GaussianProcess process_;
  /// In the order of their coming.
  std::vector<Observation> observations_;
  /// Indexes the observations, best first.
  std::vector<std::size_t> ranking_;
  std::size_t successes_ = 0;
  std::size_t revised_at_ = 0;
};

}  // namespace warptune

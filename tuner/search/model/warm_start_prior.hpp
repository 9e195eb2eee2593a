#pragma once

#include <memory>
#include <string>

#include "tuner/search/model/encoding.hpp"
#include "tuner/search/point_set.hpp"

namespace warptune {

struct ResultSet;

/// Results from another device or problem, seen as a guess at how good each point is here.
class WarmStartPrior {
 public:
  /// Null where the set has no valid result that matches a point of the domain. Parameters are
  /// matched by name, and one that either side lacks is ignored. `domain` must outlive the prior.
  static std::shared_ptr<const WarmStartPrior> from(const ResultSet& set, const Domain& domain);

  /// Its best points that the domain allows, best first.
  [[nodiscard]] const std::vector<Point>& best_points() const { return best_points_; }
  /// False where it has too few results to say more than what its best points are.
  [[nodiscard]] bool predicts() const { return model_ != nullptr; }
  /// From 0 for its slowest to 1 for its fastest. A point that it did not measure is predicted.
  [[nodiscard]] std::vector<float> ratings(const std::vector<Point>& points) const;

  explicit WarmStartPrior(const Domain& domain) : encoding_(domain) {}

 private:
  [[nodiscard]] Point shared_part(Point point) const;
  void fit(const std::vector<std::pair<Point, float>>& best_first);

  Encoding encoding_;
  /// The varied parameters that the prior does not have.
  std::vector<std::size_t> foreign_;
  PointMap<float> measured_;
  mutable PointMap<float> predicted_;
  std::vector<Point> best_points_;
  std::unique_ptr<GaussianProcess> model_;
  /// Turn the model's output into a rating.
  float mean_ = 0;
  float deviation_ = 1;
};

}  // namespace warptune

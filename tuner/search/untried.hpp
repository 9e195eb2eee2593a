#pragma once

#include "tuner/search/domain.hpp"
#include "tuner/search/point_set.hpp"

namespace warptune {

/// The points of a domain that a search has not taken yet. Memory follows those that it has.
class Untried {
 public:
  /// `domain` must outlive it.
  explicit Untried(const Domain& domain) : domain_(domain) {}

  /// For a point that is known to be allowed.
  [[nodiscard]] bool was_taken(const Point& point) const { return taken_.contains(point); }
  [[nodiscard]] bool has(const Point& point) const {
    return !was_taken(point) && domain_.allows(point);
  }
  void take(const Point& point) { taken_.insert(point); }
  [[nodiscard]] std::uint64_t taken() const { return taken_.size(); }

  /// A random one, which stays untried until it is taken. Nothing when none is left, or
  /// where a domain without a size yields none in a few seconds.
  std::optional<Point> draw(Rng& rng);

 private:
  std::optional<Point> deal(Rng& rng);
  std::optional<Point> hunt(Rng& rng);

  const Domain& domain_;
  PointSet taken_;
  /// A shuffle of the domain's indices, of which only the changed places are held.
  std::unordered_map<std::uint64_t, std::uint64_t> swapped_;
  std::uint64_t discarded_ = 0;
  /// For a domain without a size: the walk that finds what chance does not.
  std::function<std::optional<Point>()> sweep_;
  std::optional<Point> swept_;
};

}  // namespace warptune

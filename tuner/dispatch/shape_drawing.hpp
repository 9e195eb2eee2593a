#pragma once

#include <optional>
#include <vector>

#include "core/space/instance.hpp"
#include "core/space/region.hpp"
#include "tuner/search/rng.hpp"

namespace warptune {

struct WeightedShape {
  Shape shape;
  double weight = 1;
};

/// Finds shapes within a region's ranges that meet the space's filters.
class ShapeDrawer {
 public:
  /// Both must outlive this.
  ShapeDrawer(const Instance& any_problem, const Region& region, std::uint64_t seed);

  [[nodiscard]] bool admits(const Shape& shape);

  /// The distinct ones among so many draws, each weighted by how often it came. Each size is as
  /// likely as its double, and their alignments are mixed, from odd sizes to powers of two.
  std::vector<WeightedShape> draw(std::size_t count);
  /// Powers of two near the middle, if the filters allow it: where a kernel is likeliest to be
  /// right.
  std::optional<Shape> middle();
  /// Those at the ends of the ranges, and the odd ones next to them.
  std::vector<Shape> corners();

 private:
  std::int64_t draw_size(const Range& range);

  const Space& space_;
  const Region& region_;
  Bindings bindings_;
  Rng rng_;
};

}  // namespace warptune

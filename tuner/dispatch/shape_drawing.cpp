#include "tuner/dispatch/shape_drawing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/space/problems.hpp"

namespace warptune {
namespace {

double size_within(const Range& range, double fraction) {
  return std::exp2(std::lerp(std::log2(std::max(static_cast<double>(range.low), 0.5)),
                             std::log2(static_cast<double>(range.high) + 0.5), fraction));
}

/// The member nearest to `size` that is also a multiple of `alignment`, if there is one nearby.
std::int64_t aligned_within(const Range& range, double size, std::int64_t alignment) {
  for (; alignment > 1; alignment /= 2) {
    if (alignment > range.high / range.step * std::gcd(alignment, range.step)) continue;
    const std::int64_t step = std::lcm(alignment, range.step);
    const std::int64_t aligned = std::llround(size / static_cast<double>(step)) * step;
    if (aligned > 0 && range.contains(aligned)) return aligned;
  }
  return range.nearest(size);
}

}  // namespace

ShapeDrawer::ShapeDrawer(const Instance& any_problem, const Region& region, std::uint64_t seed)
    : space_(any_problem.space()), region_(region), bindings_(any_problem.base()), rng_(seed) {}

bool ShapeDrawer::admits(const Shape& shape) {
  std::ranges::copy(shape, &bindings_[space_.first_problem_slot()]);
  return region_.ranges_contain(shape) && meets_filters(space_, bindings_);
}

std::int64_t ShapeDrawer::draw_size(const Range& range) {
  const double size = size_within(range, rng_.fraction());
  const int bits = std::max(std::ilogb(size), 0);
  const int zeros = rng_.chance(0.1) ? bits : rng_.below(std::min(bits, 7) + 1);
  return aligned_within(range, size, std::int64_t{1} << zeros);
}

std::vector<WeightedShape> ShapeDrawer::draw(std::size_t count) {
  constexpr std::size_t most_misses = 20'000;
  std::vector<WeightedShape> shapes;
  std::map<std::string, std::size_t> places;
  for (std::size_t misses = 0; count > 0 && misses < most_misses; ++misses) {
    Shape shape;
    for (const auto& [name, range, values] : region_.dimensions) {
      if (!range) {
        shape.push_back(values[rng_.below(values.size())]);
        continue;
      }
      // Square shapes are common, and a filter may allow no others.
      const bool repeats = !shape.empty() && rng_.chance(0.05) && range->contains(shape.back());
      shape.push_back(repeats ? shape.back() : Value(draw_size(*range)));
    }
    if (!admits(shape)) continue;
    const auto [place, is_new] = places.try_emplace(Value(shape).repr(), shapes.size());
    if (is_new) shapes.push_back({std::move(shape), 0});
    ++shapes[place->second].weight;
    --count;
    misses = 0;
  }
  return shapes;
}

std::optional<Shape> ShapeDrawer::middle() {
  for (const double fraction : {0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.0, 1.0}) {
    Shape shape;
    for (const auto& [name, range, values] : region_.dimensions) {
      const double power =
          range ? std::exp2(std::round(std::log2(size_within(*range, fraction)))) : 0;
      shape.push_back(range ? aligned_within(*range, power, std::llround(power)) : values[0]);
    }
    if (admits(shape)) return shape;
  }
  const std::vector<WeightedShape> drawn = draw(1);
  return drawn.empty() ? std::nullopt : std::optional(drawn[0].shape);
}

std::vector<Shape> ShapeDrawer::corners() {
  constexpr std::size_t most_corners = 1024;
  std::vector<Shape> shapes{{}};
  for (const auto& [name, range, values] : region_.dimensions) {
    Value::List ends = values;
    if (range) {
      const std::set<std::int64_t> sizes{
          range->low, std::min(range->low + range->step, range->high),
          std::max(range->high - range->step, range->low), range->high};
      ends.assign(sizes.begin(), sizes.end());
    }
    std::vector<Shape> extended;
    for (const Shape& shape : shapes) {
      for (const Value& end : ends) extended.emplace_back(shape).push_back(end);
    }
    while (extended.size() > most_corners) {
      std::swap(extended[rng_.below(extended.size())], extended.back());
      extended.pop_back();
    }
    shapes = std::move(extended);
  }
  std::erase_if(shapes, [&](const Shape& shape) { return !admits(shape); });
  return shapes;
}

}  // namespace warptune

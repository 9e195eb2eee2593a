#include "tuner/dispatch/verification.hpp"

#include <algorithm>
#include <set>

#include "core/space/problems.hpp"

namespace warptune {
namespace {

/// The shapes that one variant serves, with the same values in the dimensions that are compiled in.
class Served {
 public:
  Served(Survey& survey, const Fit& fit, std::size_t variant,
         const std::vector<const Shape*>& shapes)
      : survey_(survey), region_(survey.region()), fit_(fit), variant_(variant), shapes_(shapes) {}

  void add_edges(std::vector<Shape>& edges) const {
    const auto size = [&](const Shape* shape) { return size_of_shape(region_, *shape); };
    for (const Shape* shape :
         {std::ranges::min(shapes_, {}, size), std::ranges::max(shapes_, {}, size)})
      edges.push_back(*shape);
    for (std::size_t i = 0; i < region_.dimensions.size(); ++i) {
      if (!region_.dimensions[i].range) {
        add_each_value(i, edges);
        continue;
      }
      // Among equals the smallest shape, which costs least.
      const auto least_by = [&](const auto& key) {
        return *std::ranges::min(shapes_, {}, [&](const Shape* shape) {
          return std::pair(key((*shape)[i].integer()), size(shape));
        });
      };
      edges.push_back(moved_out(least_by([](Integer value) { return value; }), i, -1));
      edges.push_back(moved_out(least_by([](Integer value) { return -value; }), i, 1));
      // A remainder may go wrong only where there is also a whole tile.
      edges.push_back(least_by([](Integer value) { return std::pair(value & -value, -value); }));
    }
  }

 private:
  void add_each_value(std::size_t dimension, std::vector<Shape>& edges) const {
    std::set<std::string> seen;
    for (const Shape* shape : shapes_) {
      if (seen.insert((*shape)[dimension].repr()).second) edges.push_back(*shape);
    }
  }

  /// As far as the variant still serves, in ever smaller steps. The sample only comes near an edge.
  [[nodiscard]] Shape moved_out(Shape shape, std::size_t dimension, int direction) const {
    const Range& range = *region_.dimensions[dimension].range;
    if (!region_.ranges_contain(shape)) return shape;
    const Integer start = shape[dimension].integer();
    Integer step = range.step;
    while (step * 16 <= start) step *= 2;
    for (; step >= range.step; step /= 2) {
      Shape moved = shape;
      moved[dimension] = shape[dimension].integer() + direction * step;
      if (region_.ranges_contain(moved) && fit_.choose(survey_, moved) == variant_) shape = moved;
    }
    return shape;
  }

  Survey& survey_;
  const Region& region_;
  const Fit& fit_;
  std::size_t variant_;
  const std::vector<const Shape*>& shapes_;
};

}  // namespace

std::vector<Shape> edges_served(Survey& survey, const SurveyPlan& plan, const Fit& fit) {
  const Space& space = survey.any_problem().space();
  std::vector<std::size_t> compiled;
  for (std::size_t i = 0; i < space.problem.size(); ++i) {
    if (reaches_code(space, space.problem[i])) compiled.push_back(i);
  }
  std::map<std::pair<std::size_t, std::string>, std::vector<const Shape*>> groups;
  for (const WeightedShape& one : plan.sample) {
    std::string code;
    for (const std::size_t i : compiled) code += one.shape[i].repr() + '\n';
    if (const auto variant = fit.choose(survey, one.shape))
      groups[{*variant, code}].push_back(&one.shape);
  }
  std::vector<Shape> edges;
  for (const auto& [key, shapes] : groups) Served(survey, fit, key.first, shapes).add_edges(edges);
  return edges;
}

bool verify_choices(Survey& survey, const Fit& fit, std::span<const Shape> shapes) {
  return std::ranges::all_of(shapes, [&](const Shape& shape) {
    const auto variant = fit.choose(survey, shape);
    if (!variant) return true;
    survey.measure(survey.at(shape), {&fit.variants[*variant], 1});
    return !survey.candidates()[fit.variants[*variant]].failure;
  });
}

}  // namespace warptune

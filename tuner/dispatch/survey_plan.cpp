#include "tuner/dispatch/survey_plan.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/space/empty_problem.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/occupancy.hpp"
#include "core/space/reading.hpp"
#include "core/support/text.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/dispatch/shape_drawing.hpp"

namespace warptune {
namespace {

// With the usual effort.
constexpr std::size_t explored_shapes = 96;
constexpr std::size_t mapped_shapes = 384;
constexpr std::size_t held_out_shapes = 40;
constexpr std::size_t sampled_shapes = 8192;
/// Where there are both, the listed shapes together matter so many times as much as the ranges.
constexpr double weight_of_listed = 3;

bool are_near(const Region& region, const Shape& a, const Shape& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (!region.dimensions[i].range
            ? !(a[i] == b[i])
            : std::abs(std::log2((a[i].real() + 1) / (b[i].real() + 1))) > 0.6)
      return false;
  }
  return true;
}

class SurveyPlanner {
 public:
  SurveyPlanner(Survey& survey, const SurveyEffort& effort, LeftOut& left_out)
      : survey_(survey),
        region_(survey.region()),
        effort_(effort),
        scale_(std::clamp(effort.seconds / SurveyEffort().seconds, 1.0, 8.0)),
        left_out_(left_out) {
    for (const SurveyedShape& surveyed : survey.shapes()) {
      if (surveyed.timings.size() >= 2) stored_.push_back(&surveyed);
    }
  }

  void add_listed(std::span<const double> weights) {
    std::vector<WeightedShape> listed;
    for (std::size_t i = 0; i < region_.listed.size(); ++i) {
      if (can_serve(region_.listed[i]))
        listed.push_back({region_.listed[i], weights.empty() ? 1 : weights[i]});
    }
    scale_to(listed, weight_of_listed);
    // Equal weights must not favour the start of a list, which is often sorted by size.
    Rng(effort_.seed).shuffle(listed);
    std::ranges::stable_sort(listed, std::greater(), &WeightedShape::weight);
    const std::size_t explored =
        scaled(region_.has_ranges() ? explored_shapes / 2 : explored_shapes);
    for (std::size_t i = 0; i < std::min(listed.size(), sampled_shapes); ++i) {
      plan.sample.push_back(listed[i]);
      if (i < explored + scaled(mapped_shapes))
        (i < explored ? plan.explored : plan.mapped).push_back(listed[i]);
    }
  }

  void add_ranges() {
    ShapeDrawer drawer(survey_.any_problem(), region_, effort_.seed);
    const std::optional<Shape> middle = drawer.middle();
    std::vector<Shape> drawn;
    std::vector<double> weights;
    for (WeightedShape& one : drawer.draw(sampled_shapes)) {
      drawn.push_back(std::move(one.shape));
      weights.push_back(one.weight);
    }
    // In a small region, every shape is better used for the fit.
    const std::size_t held_out = drawn.size() > 2 * explored_shapes ? scaled(held_out_shapes) : 0;
    const std::size_t corners_from = drawn.size();
    std::ranges::move(drawer.corners(), std::back_inserter(drawn));
    weights.resize(drawn.size(), 1);
    std::vector<bool> is_served;
    for (const Shape& shape : drawn) is_served.push_back(can_serve(shape));

    std::vector<WeightedShape> explored;
    std::vector<WeightedShape> sample;
    if (middle && can_serve(*middle) && is_kept(*middle)) explored.push_back({*middle});
    const bool begins_in_the_middle = !explored.empty();
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      if (!is_served[i] || !is_kept(drawn[i])) continue;
      const bool is_middle = begins_in_the_middle && drawn[i] == *middle;
      if (i >= corners_from || is_middle) {
        sample.push_back({drawn[i], weights[i]});
      } else if (explored.size() < scaled(explored_shapes)) {
        explored.push_back({stored_near(drawn[i], false, 8)});
        sample.push_back({explored.back().shape, weights[i]});
      } else if (plan.held_out.size() < held_out) {
        plan.held_out.push_back(stored_near(drawn[i], true, 2));
      } else {
        const bool is_mapped = mapped_++ < scaled(mapped_shapes);
        sample.push_back({is_mapped ? stored_near(drawn[i], false, 2) : drawn[i], weights[i]});
        if (is_mapped) plan.mapped.push_back(sample.back());
      }
    }
    scale_to(explored, 1);
    scale_to(sample, 1);
    std::ranges::move(sample, std::back_inserter(plan.sample));
    // The two kinds take turns, so that a budget that ends the search early has reached both.
    std::vector<WeightedShape> listed = std::exchange(plan.explored, {});
    for (std::size_t i = 0; i < std::max(explored.size(), listed.size()); ++i) {
      if (i < explored.size()) plan.explored.push_back(explored[i]);
      if (i < listed.size()) plan.explored.push_back(listed[i]);
    }
  }

  SurveyPlan plan;

 private:
  [[nodiscard]] std::size_t scaled(std::size_t count) const {
    return static_cast<std::size_t>(scale_ * static_cast<double>(count));
  }

  static void scale_to(std::vector<WeightedShape>& shapes, double total) {
    double sum = 0;
    for (const WeightedShape& one : shapes) sum += one.weight;
    for (WeightedShape& one : shapes) one.weight *= total / sum;
  }

  Shape stored_near(const Shape& shape, bool held_out, std::size_t fewest_timings) {
    const auto suits = [&](const SurveyedShape* stored) {
      return stored->held_out == held_out && stored->timings.size() >= fewest_timings &&
             region_.ranges_contain(stored->shape) && are_near(region_, stored->shape, shape) &&
             is_kept(stored->shape);
    };
    auto found = std::ranges::find(stored_, shape, &SurveyedShape::shape);
    if (found == stored_.end()) found = std::ranges::find_if(stored_, suits);
    if (found == stored_.end()) return shape;
    Shape stored = (*found)->shape;
    stored_.erase(found);
    return stored;
  }

  /// The default that last ran usually runs again, which spares making an Instance.
  FixedConfig* runnable_at(const Shape& shape, std::string& cause) {
    for (FixedConfig& known : defaults_) {
      if (known.fits(shape)) return &known;
    }
    try {
      const Instance instance = survey_.instance_at(shape);
      if (has_no_work(instance)) return nullptr;
      FixedConfig& found =
          defaults_.emplace_back(survey_.any_problem().space(), instance, default_config(instance));
      return found.fits(shape) ? &found : nullptr;
    } catch (const InputError& error) {
      cause = split(error.what(), '\n')[0];
      return nullptr;
    }
  }

  bool can_serve(const Shape& shape) {
    throw_if_interrupted();
    ++left_out_.of;
    std::string cause;
    const double size = size_of_shape(region_, shape);
    if (const FixedConfig* config = runnable_at(shape, cause)) {
      const Instance& any = survey_.any_problem();
      try {
        if (has_empty_outputs(any.space(), config->bindings())) return false;
        cause = why_too_large(*any.space_for(config->bindings()), any.device(), config->bindings())
                    .value_or("");
        if (cause.empty()) return true;
        // The true limit lies a little below the smallest drawn shape that is too large.
        const double limit = std::floor(0.95 * elements_.evaluate(config->bindings()).real());
        if (region_.ranges_contain(shape))
          left_out_.most_elements = std::min(left_out_.most_elements.value_or(limit), limit);
      } catch (const InputError& error) {
        cause = split(error.what(), '\n')[0];
      }
    }
    if (cause.empty()) return false;
    if (left_out_.count++ == 0 || size < smallest_left_out_) {
      smallest_left_out_ = size;
      left_out_.example = region_.problem_of(shape);
      left_out_.cause = cause;
    }
    return false;
  }

  bool is_kept(const Shape& shape) {
    std::string unused;
    const FixedConfig* config = left_out_.most_elements ? runnable_at(shape, unused) : nullptr;
    return config == nullptr ||
           elements_.evaluate(config->bindings()).real() <= *left_out_.most_elements;
  }

  Survey& survey_;
  const Region& region_;
  const SurveyEffort& effort_;
  double scale_;
  LeftOut& left_out_;
  Expression elements_ = buffer_elements(survey_.any_problem().space());
  double smallest_left_out_ = 0;
  std::size_t mapped_ = 0;
  std::vector<const SurveyedShape*> stored_;
  std::deque<FixedConfig> defaults_;
};

}  // namespace

Expression buffer_elements(const Space& space) {
  std::vector<std::string> terms{"0"};
  for (const BufferSpec& buffer : space.buffers) {
    if (uses_occupancy(buffer.size)) continue;
    terms.push_back(fmt::format("({})", buffer.size.text()));
    if (buffer.pointers) terms.back() += fmt::format(" * ({})", buffer.pointers->text());
  }
  if (terms.size() > 1) terms.erase(terms.begin());
  return {join(terms, " + "), scope_of(space, Sees::parameters)};
}

SurveyPlan plan_survey(Survey& survey, std::span<const double> weights, const SurveyEffort& effort,
                       LeftOut& left_out) {
  SurveyPlanner planner(survey, effort, left_out);
  planner.add_listed(weights);
  if (survey.region().has_ranges()) planner.add_ranges();
  if (!planner.plan.explored.empty()) return std::move(planner.plan);
  const Space& space = survey.any_problem().space();
  if (left_out.count > 0) {
    throw InputError(fmt::format("'{}' can be tuned at none of its shapes. At {}: {}", space.name,
                                 left_out.example.describe(), left_out.cause));
  }
  const auto filter = std::ranges::find_if(
      space.constraints, [&](const Expression& one) { return !space.uses_parameter(one); });
  (filter != space.constraints.end() ? filter->where() : space.problem[0].where)
      .fail("no shape with any work was found within the ranges and the constraints",
            "Loosen the constraints that name no parameter, or list the shapes.");
}

}  // namespace warptune

#pragma once

#include <vector>

#include "cache/dispatcher.hpp"
#include "tuner/dispatch/exploration.hpp"

namespace warptune {

/// The shapes that a survey works with. In each list the weights are on one scale.
struct SurveyPlan {
  /// Where configurations are searched for, and by which the variants are chosen.
  std::vector<WeightedShape> explored;
  /// Where the variants alone may be timed.
  std::vector<WeightedShape> mapped;
  /// Thousands that stand for the region, and are not timed unless they need it.
  std::vector<WeightedShape> sample;
  std::vector<Shape> held_out;
};

struct Fit {
  /// Among the survey's candidates.
  std::vector<std::size_t> variants;
  DecisionTree tree;

  /// The position of the variant that runs at the shape.
  std::optional<std::size_t> choose(Survey& survey, const Shape& shape) const;
};

/// At most `count` candidates, of which one can run at each shape of the plan. Throws Error where
/// none is valid, or that many cannot serve all shapes. Adds to the explored shapes where it must.
std::vector<std::size_t> choose_variants(Survey& survey, SurveyPlan& plan, std::size_t count,
                                         const SurveyEffort& effort, double until);

/// Times the variants at further shapes, most densely where the choice is in doubt.
void map_variants(Survey& survey, const SurveyPlan& plan, std::span<const std::size_t> variants,
                  const SurveyEffort& effort, double until);

/// Without the variants that the tree would choose nowhere.
Fit fit_tree(Survey& survey, const SurveyPlan& plan, std::vector<std::size_t> variants);

}  // namespace warptune

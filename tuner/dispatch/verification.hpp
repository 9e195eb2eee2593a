#pragma once

#include "tuner/dispatch/fitting.hpp"

namespace warptune {

/// For each variant, shapes at the edges of what it serves: the least and the greatest in each
/// dimension and in size, and the least aligned. Each listed value of another dimension has its
/// own.
std::vector<Shape> edges_served(Survey& survey, const SurveyPlan& plan, const Fit& fit);

/// Verifies and times the variant that runs at each of these shapes. False as soon as one fails.
bool verify_choices(Survey& survey, const Fit& fit, std::span<const Shape> shapes);

}  // namespace warptune

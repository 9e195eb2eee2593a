#pragma once

#include "tuner/dispatch/fitting.hpp"

namespace warptune {

Shares summarise(std::vector<std::pair<double, double>> shares_and_weights);

/// Searches the held-out shapes for their best configurations, and holds the fit's choices against
/// those. Without any, as for a list of shapes, it takes the explored ones as they are.
Assessment assess(Survey& survey, const SurveyPlan& plan, const Fit& fit,
                  const SurveyEffort& effort);

}  // namespace warptune

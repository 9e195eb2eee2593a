#include "tuner/dispatch/assessment.hpp"

#include <algorithm>

namespace warptune {
namespace {

std::vector<WeightedShape> search_held_out(Survey& survey, const SpeedModel& model,
                                           const SurveyPlan& plan, const Fit& fit,
                                           const SurveyEffort& effort) {
  constexpr std::size_t other_candidates = 16;
  constexpr std::size_t fewest_shapes = 8;
  const double until = survey.evaluator().seconds() + 0.15 * effort.seconds;
  std::vector<WeightedShape> searched;
  for (const Shape& shape : plan.held_out) {
    if (searched.size() >= fewest_shapes && survey.evaluator().seconds() > until) break;
    SurveyedShape& surveyed = survey.at(shape, true);
    if (!surveyed.held_out || affordable_at(survey, shape, effort) == 0) continue;
    survey.measure(surveyed, fit.variants);
    const auto variants = static_cast<std::size_t>(std::ranges::count_if(
        fit.variants, [&](std::size_t candidate) { return surveyed.timings.contains(candidate); }));
    const std::size_t others = std::min(other_candidates, surveyed.timings.size() - variants);
    survey.measure(surveyed, most_promising(survey, model, surveyed, other_candidates - others));
    if (variants > 0) searched.push_back({shape});
  }
  return searched;
}

}  // namespace

Shares summarise(std::vector<std::pair<double, double>> shares_and_weights) {
  std::ranges::sort(shares_and_weights);
  double total = 0;
  for (const auto& [share, weight] : shares_and_weights) total += weight;
  Shares shares;
  double below = 0;
  for (const auto& [share, weight] : shares_and_weights) {
    shares.mean += share * weight / total;
    if (below <= total / 20) shares.fifth_percentile = share;
    below += weight;
  }
  return shares;
}

Assessment assess(Survey& survey, const SurveyPlan& plan, const Fit& fit,
                  const SurveyEffort& effort) {
  const SpeedModel model(survey, 64);
  std::vector<WeightedShape> shapes = search_held_out(survey, model, plan, fit, effort);
  Assessment assessment;
  assessment.held_out = !shapes.empty();
  if (shapes.empty()) shapes = plan.explored;
  std::erase_if(shapes,
                [&](const WeightedShape& one) { return survey.at(one.shape).timings.empty(); });
  assessment.shapes = shapes.size();
  if (shapes.empty()) return assessment;

  const auto timed = surveyed_shares(survey, model, shapes, fit.variants);
  const auto shares_of = [&](const auto& choose) {
    std::vector<std::pair<double, double>> shares;
    for (std::size_t row = 0; row < timed.size(); ++row) {
      const std::optional<std::size_t> column = choose(row);
      shares.emplace_back(column ? std::max(timed[row].shares[*column], 0.0F) : 0,
                          timed[row].weight);
    }
    return summarise(std::move(shares));
  };
  assessment.shares =
      shares_of([&](std::size_t row) { return fit.choose(survey, timed[row].shape); });

  // A smaller set is picked as the variants were, and the model stands in for the tree that it
  // would get.
  const auto explored = surveyed_shares(survey, model, plan.explored, fit.variants);
  const auto expected =
      assessment.held_out ? predicted_shares(survey, model, shapes, fit.variants) : timed;
  for (std::size_t count = 1; count < fit.variants.size(); count *= 2) {
    const std::vector<std::size_t> columns = choose_columns(explored, count);
    if (columns.empty()) break;
    assessment.fewer.emplace_back(
        count, shares_of([&](std::size_t row) {
          return std::optional(std::ranges::max(
              columns, {}, [&](std::size_t i) { return expected[row].shares[i]; }));
        }));
  }
  return assessment;
}

}  // namespace warptune

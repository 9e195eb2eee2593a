#include "tuner/dispatch/speed_model.hpp"

#include <algorithm>
#include <cmath>

#include "cache/dispatcher.hpp"
#include "tuner/dispatch/features.hpp"

namespace warptune {
namespace {

float logarithm_of(double number) {
  return static_cast<float>(std::copysign(std::log2(std::abs(number) + 0x1p-4) + 4, number));
}

}  // namespace

std::vector<Candidate*> candidates_at(Survey& survey, std::span<const std::size_t> positions) {
  std::vector<Candidate*> candidates;
  for (const std::size_t position : positions) candidates.push_back(&survey.candidates()[position]);
  return candidates;
}

// The first is the logarithm of the product of all sizes.
std::vector<float> SpeedModel::describe_shape(const Shape& shape) const {
  std::vector<double> coordinates;
  coordinates_of(survey_.region(), shape, coordinates);
  std::vector<float> inputs{static_cast<float>(std::log2(size_of_shape(survey_.region(), shape)))};
  for (const Feature& feature : features_) {
    const double value = feature.of(coordinates);
    inputs.push_back(feature.kind == Feature::Kind::ratio
                         ? static_cast<float>(std::log2(std::max(value, 0x1p-60)))
                         : logarithm_of(value));
  }
  // The best speed at a shape depends on which configurations its constraints let in.
  inputs.push_back(static_cast<float>(
      std::ranges::count_if(probes_, [&](Candidate* probe) { return probe->fixed.fits(shape); })));
  return inputs;
}

std::vector<float> SpeedModel::describe_config(const Settings& config) const {
  std::vector<float> inputs;
  for (std::size_t i = 0; i < config.items.size(); ++i) {
    const Value::List& listed = survey_.any_problem().values()[i];
    const Value& value = config.items[i].value;
    inputs.push_back(value.is_number()
                         ? logarithm_of(value.real())
                         : static_cast<float>(std::ranges::find(listed, value) - listed.begin()));
  }
  return inputs;
}

void SpeedModel::add_launch(std::span<const float> shape, const Candidate& candidate,
                            std::vector<float>& inputs) const {
  const LaunchShape& launch = candidate.fixed.launch();
  const auto blocks = static_cast<double>(volume(launch.grid));
  const auto threads = static_cast<double>(volume(launch.block));
  const double waves = blocks / static_cast<double>(std::max<std::uint64_t>(
                                    survey_.any_problem().device().sm_count, 1));
  for (const double input : {std::log2(blocks), std::log2(threads), std::log2(blocks * threads),
                             shape[0] - std::log2(blocks * threads), shape[0] - std::log2(blocks),
                             waves / std::ceil(waves)}) {
    inputs.push_back(static_cast<float>(input));
  }
  // Whichever sizes the threads divide among them, one of these is a thread's share of those.
  for (std::size_t i = 0; i < features_.size(); ++i) {
    if (features_[i].kind == Feature::Kind::product && features_[i].dimensions.size() <= 2)
      inputs.push_back(shape[i + 1] - static_cast<float>(std::log2(blocks * threads)));
  }
}

SpeedModel::SpeedModel(Survey& survey, std::size_t trees)
    : survey_(survey), features_(features_of(survey.region())) {
  constexpr std::size_t most_probes = 16;
  for (Candidate& candidate : survey.candidates()) {
    if (probes_.size() < most_probes) probes_.push_back(&candidate);
  }
  std::vector<float> inputs;
  std::vector<float> targets;
  for (const SurveyedShape& surveyed : survey.shapes()) {
    // A lone timing is the best of its shape whatever its speed.
    if (surveyed.held_out || surveyed.timings.size() < 2) continue;
    const std::vector<float> shape = describe_shape(surveyed.shape);
    const double best = surveyed.best().cost;
    for (const auto& [index, timing] : surveyed.timings) {
      Candidate& candidate = survey.candidates()[index];
      if (!candidate.fixed.fits(surveyed.shape)) continue;
      std::ranges::copy(shape, std::back_inserter(inputs));
      std::ranges::copy(describe_config(candidate.config), std::back_inserter(inputs));
      add_launch(shape, candidate, inputs);
      targets.push_back(static_cast<float>(best / timing.cost));
    }
  }
  if (!targets.empty()) trees_.emplace(inputs, inputs.size() / targets.size(), targets, trees);
}

SpeedModel::Table SpeedModel::predict(std::span<const Shape> shapes,
                                      std::span<Candidate* const> candidates) const {
  std::vector<std::vector<float>> configs;
  for (const Candidate* candidate : candidates)
    configs.push_back(describe_config(candidate->config));
  Table table(shapes.size(), Table::value_type(candidates.size()));
  std::vector<float> inputs;
  std::vector<Prediction*> cells;
  for (std::size_t row = 0; row < shapes.size(); ++row) {
    const std::vector<float> shape = describe_shape(shapes[row]);
    for (std::size_t column = 0; column < candidates.size(); ++column) {
      Candidate& candidate = *candidates[column];
      if (candidate.failure || !candidate.fixed.fits(shapes[row])) continue;
      std::ranges::copy(shape, std::back_inserter(inputs));
      std::ranges::copy(configs[column], std::back_inserter(inputs));
      add_launch(shape, candidate, inputs);
      cells.push_back(&table[row][column].emplace(Prediction{1, 0}));
    }
  }
  if (!trees_) return table;
  const std::vector<Prediction> predictions = trees_->predict(inputs);
  for (std::size_t i = 0; i < cells.size(); ++i) *cells[i] = predictions[i];
  return table;
}

}  // namespace warptune

#pragma once

#include <span>
#include <vector>

#include "cache/decision_tree.hpp"
#include "tuner/dispatch/extra_trees.hpp"
#include "tuner/dispatch/survey.hpp"

namespace warptune {

/// Predicts a configuration's speed at a shape, as a share of the best there. One model serves all
/// shapes and configurations, so each timing also informs their neighbours. It knows the sizes, the
/// parameters' values and the launch that they give, and no names.
class SpeedModel {
 public:
  /// Fitted to the timings at the shapes that are not held out. Without any it predicts 1 for all.
  SpeedModel(Survey& survey, std::size_t trees);

  /// A row for each shape, and in it a prediction for each candidate. Unset where that cannot run.
  using Table = std::vector<std::vector<std::optional<Prediction>>>;
  [[nodiscard]] Table predict(std::span<const Shape> shapes,
                              std::span<Candidate* const> candidates) const;

 private:
  [[nodiscard]] std::vector<float> describe_shape(const Shape& shape) const;
  [[nodiscard]] std::vector<float> describe_config(const Settings& config) const;
  /// The candidate must have just been fitted to the shape.
  void add_launch(std::span<const float> shape, const Candidate& candidate,
                  std::vector<float>& inputs) const;

  const Survey& survey_;
  std::vector<Feature> features_;
  std::vector<Candidate*> probes_;
  std::optional<ExtraTrees> trees_;
};

/// The survey's candidates at these positions.
std::vector<Candidate*> candidates_at(Survey& survey, std::span<const std::size_t> positions);

}  // namespace warptune

#pragma once

#include <span>
#include <vector>

#include "tuner/dispatch/shape_drawing.hpp"
#include "tuner/dispatch/speed_model.hpp"

namespace warptune {

/// Some candidates' speeds at one shape, as shares of the best.
struct ShareRow {
  static constexpr float cannot_run = -1;

  Shape shape;
  double weight = 1;
  std::vector<float> shares;
};

/// From the model alone.
std::vector<ShareRow> predicted_shares(Survey& survey, const SpeedModel& model,
                                       std::span<const WeightedShape> shapes,
                                       std::span<const std::size_t> candidates);
/// As measured, and where that was not done a little below what the model says.
std::vector<ShareRow> surveyed_shares(Survey& survey, const SpeedModel& model,
                                      std::span<const WeightedShape> shapes,
                                      std::span<const std::size_t> candidates);

/// At most `count` columns that together come nearest to each row's best, the most useful first.
/// Leaving a row without one that can run outweighs all else.
std::vector<std::size_t> choose_columns(std::span<const ShareRow> rows, std::size_t count);

/// What running at this share of the best costs. It grows with the square, since an application
/// suffers more from one shape at half speed than from ten that lose a twentieth.
inline double loss_at(double share) {
  return (1.05 - share) * (1.05 - share);
}

}  // namespace warptune

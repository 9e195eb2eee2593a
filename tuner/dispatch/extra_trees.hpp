#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace warptune {

struct Prediction {
  double mean = 0;
  /// Among the trees.
  double deviation = 0;
};

/// Regression by extremely randomised trees (Geurts, Ernst and Wehenkel, 2006): each node tries one
/// random threshold for each input, and keeps the best. It takes thousands of rows, where the
/// search's Gaussian process takes hundreds, and follows the steps that tiles and waves give.
class ExtraTrees {
 public:
  /// `inputs` has `width` numbers for each of the `targets`, of which there must be one.
  ExtraTrees(std::span<const float> inputs, std::size_t width, std::span<const float> targets,
             std::size_t trees);

  /// For each row of `inputs`.
  [[nodiscard]] std::vector<Prediction> predict(std::span<const float> inputs) const;

 private:
  struct Node {
    /// The threshold, or a leaf's mean.
    float value;
    std::uint32_t input;
    /// The branch above the threshold, or 0 for a leaf. The other is the next node.
    std::uint32_t above;
  };
  class Grower;

  std::size_t width_;
  std::vector<std::vector<Node>> trees_;
};

}  // namespace warptune

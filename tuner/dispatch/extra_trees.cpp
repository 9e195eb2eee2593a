#include "tuner/dispatch/extra_trees.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "tuner/dispatch/parallel.hpp"
#include "tuner/search/rng.hpp"

namespace warptune {

class ExtraTrees::Grower {
 public:
  Grower(std::span<const float> inputs, std::size_t width, std::span<const float> targets,
         std::uint64_t seed)
      : inputs_(inputs), width_(width), targets_(targets), rng_(seed), rows_(targets.size()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    grow(rows_, 0);
  }

  std::vector<Node> nodes;

 private:
  [[nodiscard]] const float* row_at(std::uint32_t row) const { return &inputs_[row * width_]; }

  void draw_thresholds(std::span<const std::uint32_t> rows) {
    thresholds_.assign(row_at(rows[0]), row_at(rows[0]) + width_);
    highs_ = thresholds_;
    for (const std::uint32_t row : rows) {
      for (std::size_t i = 0; i < width_; ++i) {
        thresholds_[i] = std::min(thresholds_[i], row_at(row)[i]);
        highs_[i] = std::max(highs_[i], row_at(row)[i]);
      }
    }
    for (std::size_t i = 0; i < width_; ++i)
      thresholds_[i] += (highs_[i] - thresholds_[i]) * static_cast<float>(rng_.fraction());
  }

  /// The input whose threshold most lowers the squared error. `width_` where none does.
  std::size_t best_input(std::span<const std::uint32_t> rows, float mean) {
    counts_.assign(width_, 0);
    sums_.assign(width_, 0);
    for (const std::uint32_t row : rows) {
      const float residual = targets_[row] - mean;
      for (std::size_t i = 0; i < width_; ++i) {
        const float is_above = row_at(row)[i] > thresholds_[i] ? 1 : 0;
        counts_[i] += is_above;
        sums_[i] += is_above * residual;
      }
    }
    const auto count = static_cast<float>(rows.size());
    std::size_t best = width_;
    float best_gain = 1e-9F;
    // Small nodes tie, and a fixed order would give all ties to one input.
    const std::size_t first = rng_.below(width_);
    for (std::size_t turn = 0; turn < width_; ++turn) {
      const std::size_t i = (first + turn) % width_;
      if (counts_[i] == 0 || counts_[i] == count) continue;
      const float gain = sums_[i] * sums_[i] * count / (counts_[i] * (count - counts_[i]));
      if (gain <= best_gain * 1.0001F) continue;
      best_gain = gain;
      best = i;
    }
    return best;
  }

  void grow(std::span<std::uint32_t> rows, int depth) {
    constexpr std::size_t fewest_to_split = 3;
    constexpr int deepest = 64;
    float mean = 0;
    for (const std::uint32_t row : rows) mean += targets_[row] / static_cast<float>(rows.size());
    const std::size_t own = nodes.size();
    nodes.push_back({mean, 0, 0});
    if (rows.size() < fewest_to_split || depth == deepest) return;
    draw_thresholds(rows);
    const std::size_t input = best_input(rows, mean);
    if (input == width_) return;
    const float threshold = thresholds_[input];
    const auto above = std::stable_partition(rows.begin(), rows.end(), [&](std::uint32_t row) {
      return row_at(row)[input] <= threshold;
    });
    grow({rows.begin(), above}, depth + 1);
    nodes[own] = {threshold, static_cast<std::uint32_t>(input),
                  static_cast<std::uint32_t>(nodes.size())};
    grow({above, rows.end()}, depth + 1);
  }

  std::span<const float> inputs_;
  std::size_t width_;
  std::span<const float> targets_;
  Rng rng_;
  std::vector<std::uint32_t> rows_;
  // By input, for the node at hand.
  std::vector<float> thresholds_;
  std::vector<float> highs_;
  std::vector<float> counts_;
  std::vector<float> sums_;
};

ExtraTrees::ExtraTrees(std::span<const float> inputs, std::size_t width,
                       std::span<const float> targets, std::size_t trees)
    : width_(width), trees_(trees) {
  for_each_index(
      trees, [&](std::size_t tree) { trees_[tree] = Grower(inputs, width, targets, tree).nodes; });
}

// Tree by tree within a block of rows, so that each tree stays in the cache.
std::vector<Prediction> ExtraTrees::predict(std::span<const float> inputs) const {
  constexpr std::size_t block = 1024;
  std::vector<Prediction> predictions(inputs.size() / width_);
  for_each_index((predictions.size() + block - 1) / block, [&](std::size_t index) {
    const std::size_t end = std::min(predictions.size(), (index + 1) * block);
    for (const std::vector<Node>& tree : trees_) {
      for (std::size_t row = index * block; row < end; ++row) {
        const Node* node = tree.data();
        while (node->above != 0)
          node = inputs[row * width_ + node->input] > node->value ? &tree[node->above] : node + 1;
        predictions[row].mean += node->value;
        predictions[row].deviation += static_cast<double>(node->value) * node->value;
      }
    }
  });
  const auto count = static_cast<double>(trees_.size());
  for (auto& [mean, deviation] : predictions) {
    mean /= count;
    deviation = std::sqrt(std::max(0.0, deviation / count - mean * mean));
  }
  return predictions;
}

}  // namespace warptune

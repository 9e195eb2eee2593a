#include "tuner/dispatch/tree_growing.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <numeric>

#include "tuner/dispatch/features.hpp"
#include "tuner/dispatch/parallel.hpp"

namespace warptune {
namespace {

// An application parses the tree before its first launch.
constexpr std::size_t most_leaves = 400;
// Of the weight of all rows, what a branch must gain in speed.
constexpr double least_branch_gain = 1e-6;

/// What it would cost some shapes to rank one variant before another that is their best. Shapes
/// that disagree only about variants which some of them cannot run need no branch between them, and
/// here they cost nothing.
class Disagreement {
 public:
  explicit Disagreement(std::size_t variants) : variants_(variants), costs_(variants * variants) {}

  void add(const ShareRow& row, std::size_t best, double sign) {
    for (std::size_t other = 0; other < variants_; ++other) {
      if (row.shares[other] == ShareRow::cannot_run) continue;
      costs_[best * variants_ + other] +=
          sign * row.weight * (row.shares[best] - row.shares[other]);
    }
  }

  /// With the cheaper order for each pair.
  [[nodiscard]] double total() const {
    double sum = 0;
    for (std::size_t a = 0; a < variants_; ++a) {
      for (std::size_t b = 0; b < a; ++b)
        sum += std::min(costs_[a * variants_ + b], costs_[b * variants_ + a]);
    }
    return sum;
  }

 private:
  std::size_t variants_;
  std::vector<double> costs_;
};

/// The number with the fewest digits that is at least `low` and below `high`, near their middle.
double round_threshold(double low, double high) {
  const double middle = low > 0 ? std::sqrt(low * high) : (low + high) / 2;
  const int top = static_cast<int>(std::ceil(std::log10(std::max(std::abs(high), std::abs(low)))));
  for (int digits = -top; digits < 17 - top; ++digits) {
    const double scale = std::pow(10, std::abs(digits));
    const double rounded =
        digits < 0 ? std::floor(middle / scale) * scale : std::floor(middle * scale) / scale;
    if (rounded >= low && rounded < high && rounded >= middle - std::abs(middle) / 8)
      return rounded;
  }
  return low;
}

class TreeGrower {
 public:
  TreeGrower(const Region& region, std::span<const ShareRow> rows)
      : rows_(rows), variants_(rows[0].shares.size()), features_(features_of(region)) {
    std::vector<double> coordinates;
    Branch& root = branches_.emplace_back();
    for (const ShareRow& row : rows) {
      coordinates_of(region, row.shape, coordinates);
      for (const Feature& feature : features_) values_.push_back(feature.of(coordinates));
      const auto best = std::ranges::max_element(row.shares);
      if (*best != ShareRow::cannot_run) root.rows.push_back(bests_.size());
      bests_.push_back(static_cast<std::size_t>(best - row.shares.begin()));
      least_gain_ += least_branch_gain * row.weight;
    }
    find_split(root);
    for (std::size_t leaves = 1; leaves < most_leaves && split_best_leaf();) ++leaves;
    prune(root);
    emit(root);
  }

  DecisionTree tree;

 private:
  struct Split {
    double gain = 0;
    std::size_t feature = 0;
    double threshold = 0;
  };
  struct Branch {
    std::vector<std::size_t> rows;
    Split split;
    Branch* below = nullptr;
    Branch* above = nullptr;
    Ranking ranking;
  };

  [[nodiscard]] double value_of(std::size_t row, std::size_t feature) const {
    return values_[row * features_.size() + feature];
  }

  [[nodiscard]] Split best_split(std::vector<std::size_t> rows, std::size_t feature,
                                 Disagreement above) const {
    constexpr std::size_t thresholds_tried = 64;
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return value_of(row, feature); });
    const double whole = above.total();
    Disagreement below(variants_);
    Split best{0, feature, 0};
    for (std::size_t i = 1, tried_at = 0; i < rows.size(); ++i) {
      below.add(rows_[rows[i - 1]], bests_[rows[i - 1]], 1);
      above.add(rows_[rows[i - 1]], bests_[rows[i - 1]], -1);
      const double low = value_of(rows[i - 1], feature);
      const double high = value_of(rows[i], feature);
      if (low == high || i - tried_at < rows.size() / thresholds_tried) continue;
      tried_at = i;
      const double gain = whole - below.total() - above.total();
      if (gain > best.gain) best = {gain, feature, round_threshold(low, high)};
    }
    return best;
  }

  void find_split(Branch& branch) const {
    Disagreement whole(variants_);
    for (const std::size_t row : branch.rows) whole.add(rows_[row], bests_[row], 1);
    std::vector<Split> splits(features_.size());
    const auto try_feature = [&](std::size_t i) { splits[i] = best_split(branch.rows, i, whole); };
    if (branch.rows.size() > 1000) {
      for_each_index(splits.size(), try_feature);
    } else {
      for (std::size_t i = 0; i < splits.size(); ++i) try_feature(i);
    }
    if (!splits.empty()) branch.split = std::ranges::max(splits, {}, &Split::gain);
  }

  bool split_best_leaf() {
    Branch& leaf = *std::ranges::max_element(
        branches_, {}, [](const Branch& one) { return one.below != nullptr ? 0 : one.split.gain; });
    if (leaf.below != nullptr || leaf.split.gain <= least_gain_) return false;
    leaf.below = &branches_.emplace_back();
    leaf.above = &branches_.emplace_back();
    for (const std::size_t row : leaf.rows) {
      const bool is_above = value_of(row, leaf.split.feature) > leaf.split.threshold;
      (is_above ? leaf.above : leaf.below)->rows.push_back(row);
    }
    find_split(*leaf.below);
    find_split(*leaf.above);
    return true;
  }

  /// Takes the variant that loses least where it can run, and goes on with the shapes where it
  /// cannot. Returns the speed that the ranking loses.
  double rank(Branch& branch) const {
    // One that fits few of the shapes here has shown little, and should not come first for that.
    constexpr double presumed_loss = 0.02;
    std::vector<std::size_t> left = branch.rows;
    double total = 0;
    while (!left.empty()) {
      std::vector<double> losses(variants_);
      std::vector<double> weights(variants_);
      double least_weight = HUGE_VAL;
      for (const std::size_t index : left) {
        const ShareRow& row = rows_[index];
        least_weight = std::min(least_weight, row.weight);
        for (std::size_t i = 0; i < variants_; ++i) {
          if (row.shares[i] == ShareRow::cannot_run) continue;
          losses[i] += row.weight * (row.shares[bests_[index]] - row.shares[i]);
          weights[i] += row.weight;
        }
      }
      const auto mean_loss = [&](std::size_t i) {
        return weights[i] > 0 ? (losses[i] + presumed_loss * least_weight) / weights[i] : HUGE_VAL;
      };
      std::size_t next = 0;
      for (std::size_t i = 1; i < variants_; ++i) next = mean_loss(i) < mean_loss(next) ? i : next;
      branch.ranking.push_back(static_cast<std::uint8_t>(next));
      total += losses[next];
      std::erase_if(
          left, [&](std::size_t row) { return rows_[row].shares[next] != ShareRow::cannot_run; });
    }
    for (std::size_t i = 0; i < variants_; ++i) {
      if (std::ranges::count(branch.ranking, i) == 0)
        branch.ranking.push_back(static_cast<std::uint8_t>(i));
    }
    return total;
  }

  /// Joins the branches that one ranking serves as well. Returns the speed that this one loses.
  double prune(Branch& branch) const {
    const double as_leaf = rank(branch);
    if (branch.below == nullptr) return as_leaf;
    const double as_branches = prune(*branch.below) + prune(*branch.above);
    if (as_branches < as_leaf - least_gain_) return as_branches;
    branch.below = branch.above = nullptr;
    return as_leaf;
  }

  void emit(const Branch& branch) {
    if (branch.below == nullptr) {
      const auto [known, is_new] =
          ranking_places_.try_emplace(branch.ranking, tree.rankings.size());
      if (is_new) tree.rankings.push_back(branch.ranking);
      tree.nodes.push_back({DecisionTree::leaf, known->second});
      return;
    }
    const auto [known, is_new] =
        feature_places_.try_emplace(branch.split.feature, tree.features.size());
    if (is_new) tree.features.push_back(features_[branch.split.feature]);
    const std::size_t own = tree.nodes.size();
    tree.nodes.push_back({known->second, 0, branch.split.threshold});
    emit(*branch.below);
    tree.nodes[own].target = static_cast<std::uint32_t>(tree.nodes.size());
    emit(*branch.above);
  }

  std::span<const ShareRow> rows_;
  std::size_t variants_;
  std::vector<Feature> features_;
  /// By row, and within it by feature.
  std::vector<double> values_;
  /// By row.
  std::vector<std::size_t> bests_;
  double least_gain_ = 0;
  std::deque<Branch> branches_;
  std::map<Ranking, std::uint32_t> ranking_places_;
  std::map<std::size_t, std::uint32_t> feature_places_;
};

}  // namespace

DecisionTree grow_tree(const Region& region, std::span<const ShareRow> rows) {
  return TreeGrower(region, rows).tree;
}

}  // namespace warptune

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/space/region.hpp"

namespace warptune {

/// A shape as numbers: each value itself, or for a text its position among the dimension's values.
void coordinates_of(const Region& region, std::span<const Value> shape, std::vector<double>& into);

/// A number that follows from a shape's coordinates.
struct Feature {
  /// The product of one or more, the first over the second, or the highest power of two that
  /// divides one.
  enum class Kind : std::uint8_t { product, ratio, alignment };
  Kind kind = Kind::product;
  std::vector<std::size_t> dimensions;

  [[nodiscard]] double of(std::span<const double> coordinates) const;
};

/// Variants by their positions, the best first.
using Ranking = std::vector<std::uint8_t>;

/// Gives each shape a ranking, of which the first variant that fits runs. So the tree need not
/// learn the constraints, and cannot break one.
struct DecisionTree {
  static constexpr std::uint32_t leaf = UINT32_MAX;
  struct Node {
    std::uint32_t feature = leaf;
    /// The node for shapes above the threshold, or a leaf's ranking. For the others it is the next.
    std::uint32_t target = 0;
    double threshold = 0;
  };

  std::vector<Feature> features;
  std::vector<Node> nodes;
  /// Each has every variant.
  std::vector<Ranking> rankings;

  [[nodiscard]] const Ranking& ranking_for(std::span<const double> coordinates) const;
  /// What the shapes of this one's leaf have in common, such as "96 < cols <= 400 and rows > 70".
  /// Empty where the tree is one leaf.
  [[nodiscard]] std::string explain(const Region& region,
                                    std::span<const double> coordinates) const;
};

void to_json(Json& json, const DecisionTree& tree);
/// Throws for a tree that could lead outside itself, these dimensions or these variants.
DecisionTree read_decision_tree(const Json& json, std::size_t dimensions, std::size_t variants);

}  // namespace warptune

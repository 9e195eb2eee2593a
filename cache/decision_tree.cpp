#include "cache/decision_tree.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::array<std::string_view, 3> feature_kinds{"product", "ratio", "alignment"};

struct Bounds {
  double above = -HUGE_VAL;
  double up_to = HUGE_VAL;
};

std::string spell_bounds(const Feature& feature, const Bounds& bounds, const Region& region,
                         std::span<const double> coordinates) {
  std::vector<std::string> names;
  for (const std::size_t dimension : feature.dimensions)
    names.push_back(region.dimensions[dimension].name);
  const Value::List& listed = region.dimensions[feature.dimensions[0]].values;
  if (!std::ranges::all_of(listed, &Value::is_number)) {
    const auto position = static_cast<std::size_t>(coordinates[feature.dimensions[0]]);
    return fmt::format(
        "{} is {}", names[0],
        position < listed.size() ? listed[position].str() : "not in the space's list");
  }
  const bool has_low = std::isfinite(bounds.above);
  const bool has_high = std::isfinite(bounds.up_to);
  if (feature.kind == Feature::Kind::alignment) {
    const auto next_power = [](double number) {
      return std::exp2(std::floor(std::log2(number)) + 1);
    };
    if (!has_low) return fmt::format("{} is no multiple of {}", names[0], next_power(bounds.up_to));
    return fmt::format("{} is a multiple of {}{}", names[0], next_power(bounds.above),
                       has_high ? fmt::format(" but not of {}", next_power(bounds.up_to)) : "");
  }
  const std::string name = join(names, feature.kind == Feature::Kind::ratio ? " / " : " * ");
  if (!has_high) return fmt::format("{} > {}", name, bounds.above);
  return fmt::format("{}{} <= {}", has_low ? fmt::format("{} < ", bounds.above) : "", name,
                     bounds.up_to);
}

Feature read_feature(const Json& json, std::size_t dimensions) {
  const auto kind = std::ranges::find(feature_kinds, json.at(0).get<std::string>());
  Feature feature{static_cast<Feature::Kind>(kind - feature_kinds.begin()), {}};
  for (std::size_t i = 1; i < json.size(); ++i)
    feature.dimensions.push_back(count_from(json.at(i)));
  const std::size_t fewest = feature.kind == Feature::Kind::ratio ? 2 : 1;
  if (kind == feature_kinds.end() || feature.dimensions.size() < fewest ||
      std::ranges::max(feature.dimensions) >= dimensions)
    throw Error("a feature is not understood");
  return feature;
}

// The file leaves out a ranking's end, where the variants follow in their own order.
Ranking read_ranking(const Json& json, std::size_t variants) {
  Ranking ranking(variants);
  std::iota(ranking.begin(), ranking.end(), 0);
  auto rest = ranking.begin();
  for (const Json& variant : json) {
    const auto found = std::find(rest, ranking.end(), count_from(variant));
    if (found == ranking.end()) throw Error("a ranking names no variant");
    std::rotate(rest++, found, found + 1);
  }
  return ranking;
}

}  // namespace

void coordinates_of(const Region& region, std::span<const Value> shape, std::vector<double>& into) {
  into.resize(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const Value::List& listed = region.dimensions[i].values;
    into[i] = std::ranges::all_of(listed, &Value::is_number)
                  ? shape[i].real()
                  : static_cast<double>(std::ranges::find(listed, shape[i]) - listed.begin());
  }
}

double Feature::of(std::span<const double> coordinates) const {
  const double first = coordinates[dimensions[0]];
  if (kind == Kind::ratio) return first / std::max(coordinates[dimensions[1]], 1.0);
  if (kind == Kind::alignment) {
    const auto whole = static_cast<std::int64_t>(std::clamp(first, 1.0, 0x1p62));
    return static_cast<double>(whole & -whole);
  }
  double product = first;
  for (std::size_t i = 1; i < dimensions.size(); ++i) product *= coordinates[dimensions[i]];
  return product;
}

const Ranking& DecisionTree::ranking_for(std::span<const double> coordinates) const {
  const Node* node = nodes.data();
  while (node->feature != leaf)
    node =
        features[node->feature].of(coordinates) > node->threshold ? &nodes[node->target] : node + 1;
  return rankings[node->target];
}

std::string DecisionTree::explain(const Region& region, std::span<const double> coordinates) const {
  std::map<std::uint32_t, Bounds> bounds;
  for (const Node* node = nodes.data(); node->feature != leaf;) {
    const bool is_above = features[node->feature].of(coordinates) > node->threshold;
    (is_above ? bounds[node->feature].above : bounds[node->feature].up_to) = node->threshold;
    node = is_above ? &nodes[node->target] : node + 1;
  }
  std::vector<std::string> parts;
  for (const auto& [feature, own] : bounds)
    parts.push_back(spell_bounds(features[feature], own, region, coordinates));
  return join(parts, " and ");
}

// An application waits while this is parsed, so the nodes are one flat list, in the order of a
// walk: a feature and a threshold, or -1 and a ranking.
void to_json(Json& json, const DecisionTree& tree) {
  json = {{"features", Json::array()}, {"rankings", Json::array()}, {"nodes", Json::array()}};
  for (const Feature& feature : tree.features) {
    Json& row = json["features"].emplace_back(
        Json::array({feature_kinds.at(static_cast<std::size_t>(feature.kind))}));
    for (const std::size_t dimension : feature.dimensions) row.push_back(dimension);
  }
  for (const Ranking& ranking : tree.rankings) {
    const auto sorted_end = std::is_sorted_until(ranking.rbegin(), ranking.rend(), std::greater());
    json["rankings"].push_back(Ranking(ranking.begin(), sorted_end.base()));
  }
  Json& nodes = json["nodes"];
  for (const DecisionTree::Node& node : tree.nodes) {
    const bool is_leaf = node.feature == DecisionTree::leaf;
    const auto whole = Value(node.threshold).whole();
    nodes.push_back(is_leaf ? Json(-1) : Json(node.feature));
    nodes.push_back(is_leaf ? Json(node.target)
                    : whole && node.threshold < 0x1p53 && node.threshold >= 0
                        ? Json(Value(*whole))
                        : Json(node.threshold));
  }
}

DecisionTree read_decision_tree(const Json& json, std::size_t dimensions, std::size_t variants) {
  DecisionTree tree;
  for (const Json& feature : json.at("features"))
    tree.features.push_back(read_feature(feature, dimensions));
  for (const Json& ranking : json.at("rankings"))
    tree.rankings.push_back(read_ranking(ranking, variants));
  const Json& numbers = json.at("nodes");
  // The nodes whose upper branch has not begun.
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    if (i > 0 && tree.nodes.back().feature == DecisionTree::leaf) {
      if (open.empty()) throw Error("the tree goes on after its last leaf");
      tree.nodes[open.back()].target = static_cast<std::uint32_t>(tree.nodes.size());
      open.pop_back();
    }
    const bool is_leaf = numbers.at(i) == -1;
    const std::uint64_t index = count_from(numbers.at(is_leaf ? i + 1 : i));
    if (index >= (is_leaf ? tree.rankings.size() : tree.features.size()))
      throw Error("a node of the tree refers to nothing");
    if (is_leaf) {
      tree.nodes.push_back({DecisionTree::leaf, static_cast<std::uint32_t>(index)});
      continue;
    }
    open.push_back(tree.nodes.size());
    tree.nodes.push_back({static_cast<std::uint32_t>(index), 0, numbers.at(i + 1)});
  }
  if (tree.nodes.empty() || !open.empty()) throw Error("the tree is cut short");
  return tree;
}

}  // namespace warptune

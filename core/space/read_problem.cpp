// The forms of `problem` beyond lists of values, and `variants`.

#include <fmt/core.h>

#include <algorithm>

#include "core/space/problems.hpp"
#include "core/space/reading.hpp"
#include "core/space/region.hpp"

namespace warptune {

YamlNode columns_of_shapes(const YamlNode& shapes) {
  if (shapes.children.empty())
    shapes.where.fail("the list of shapes is empty", "List one such as {m: 8, n: 64}.");
  YamlNode columns = shapes.children[0];
  for (const YamlNode& shape : shapes.children) {
    if (shape.is_map() && !shape.children.empty()) continue;
    shape.where.fail("a shape must be a map of its dimensions",
                     "Write 'problem: [{m: 8, n: 64}]', or 'problem: {n: [8, 64]}'.");
  }
  std::vector<std::string> names;
  for (YamlNode& column : columns.children) {
    names.push_back(column.key);
    column.kind = YamlNode::Kind::list;
    column.children.clear();
  }
  for (const YamlNode& shape : shapes.children) {
    shape.allow_keys(names);
    for (YamlNode& column : columns.children) {
      const YamlNode* value = shape.find(column.key);
      if (value == nullptr) {
        shape.where.fail(fmt::format("this shape lacks '{}'", column.key),
                         "Every shape names the same dimensions.");
      }
      column.children.push_back(*value);
    }
  }
  return columns;
}

void read_range(const YamlNode& node, const Scope& scope, Variable& dimension) {
  const YamlNode& ends = node.require("range", "[16, 4096]");
  if (!ends.is_list() || ends.children.size() != 2) {
    ends.where.fail(fmt::format("the range of '{}' needs two numbers", dimension.name),
                    "Write its lowest and its highest size, as in [16, 4096]. 'multiple_of' gives "
                    "a step.");
  }
  const YamlNode* step = node.find("multiple_of");
  dimension.range = {read_expression(ends.children[0], scope),
                     read_expression(ends.children[1], scope),
                     step != nullptr ? read_expression(*step, scope) : Expression(Value(1))};
  const auto& [low, high, multiple_of] = *dimension.range;
  if (low.names_used().empty() && high.names_used().empty() && multiple_of.names_used().empty())
    static_cast<void>(evaluate_range(dimension, {}));
}

void read_variants(const YamlNode& root, Space& space) {
  constexpr std::size_t usual_variants = 16;
  for (const Variable& dimension : space.problem) {
    if (!dimension.range) continue;
    space.variants = usual_variants;
    if (!reaches_code(space, dimension)) continue;
    dimension.where.fail(
        fmt::format("'{}' has a range, but the kernel is compiled for each of its values",
                    dimension.name),
        "Pass it as an argument alone, or list its values.");
  }
  const YamlNode* variants = root.find("variants");
  if (variants == nullptr) return;
  const auto count = Value(variants->number()).whole();
  if (!count || *count < 1 || *count > most_variants) {
    variants->where.fail(fmt::format("'variants' cannot be {}", variants->scalar),
                         fmt::format("Give a whole number from 1 to {}.", most_variants));
  }
  space.variants = static_cast<std::size_t>(*count);
}

}  // namespace warptune

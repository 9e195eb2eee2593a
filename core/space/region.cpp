#include "core/space/region.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>

#include "core/space/problems.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// Doubles hold these exactly, and so a dispatcher's comparisons do.
constexpr std::uint64_t highest_bound = std::uint64_t{1} << 53;

bool includes(const Region::Dimension& wide, const Region::Dimension& narrow) {
  if (!narrow.range) {
    return std::ranges::all_of(narrow.values, [&](const Value& value) {
      return wide.range ? wide.range->contains(value) : std::ranges::count(wide.values, value) > 0;
    });
  }
  return wide.range && wide.range->contains(narrow.range->low) &&
         wide.range->contains(narrow.range->high) && narrow.range->step % wide.range->step == 0;
}

Value::List values_from(const Json& json) {
  Value::List values;
  for (const Json& value : json.get_ref<const Json::array_t&>())
    from_json(value, values.emplace_back());
  return values;
}

}  // namespace

std::int64_t Range::nearest(double size) const {
  const double within = std::clamp(size, static_cast<double>(low), static_cast<double>(high));
  return std::llround(within / static_cast<double>(step)) * step;
}

Range evaluate_range(const Variable& dimension, const Bindings& bindings) {
  const auto& [first, last, multiple_of] = *dimension.range;
  const auto number = [&](const Expression& expression, std::uint64_t least) {
    const auto whole = expression.evaluate(bindings).whole();
    if (whole && *whole >= least && *whole <= highest_bound)
      return static_cast<std::int64_t>(*whole);
    expression.fail(bindings,
                    fmt::format("the range of '{}' cannot have {} here", dimension.name,
                                expression.evaluate(bindings).brief_repr()),
                    fmt::format("Give a whole number from {} to 2**53.", least));
  };
  const std::int64_t low = number(first, 0);
  const std::int64_t high = number(last, 0);
  const std::int64_t step = number(multiple_of, 1);
  if (low > high) {
    first.fail(bindings, fmt::format("the range of '{}' is reversed", dimension.name),
               fmt::format("Write the lower end first: [{}, {}].", high, low));
  }
  const Range range{(low + step - 1) / step * step, high / step * step, step};
  if (range.low <= range.high) return range;
  multiple_of.fail(bindings,
                   fmt::format("the range of '{}' is empty: no multiple of {} lies from {} to {}",
                               dimension.name, step, low, high),
                   "Widen it, or lower 'multiple_of'.");
}

bool Region::has_ranges() const {
  return std::ranges::any_of(dimensions,
                             [](const Dimension& one) { return one.range.has_value(); });
}

bool Region::ranges_contain(std::span<const Value> shape) const {
  bool has_range = false;
  for (std::size_t i = 0; i < dimensions.size(); ++i) {
    const auto& [name, range, values] = dimensions[i];
    if (range ? !range->contains(shape[i]) : std::ranges::count(values, shape[i]) == 0)
      return false;
    has_range = has_range || range;
  }
  return has_range;
}

bool Region::lists(std::span<const Value> shape) const {
  return std::ranges::any_of(listed,
                             [&](const Shape& one) { return std::ranges::equal(one, shape); });
}

bool Region::covers(const Region& other) const {
  if (!std::ranges::equal(dimensions, other.dimensions, {}, &Dimension::name, &Dimension::name))
    return false;
  if (other.has_ranges() &&
      !(has_ranges() && std::ranges::equal(dimensions, other.dimensions, includes)))
    return false;
  return listed == other.listed ||
         std::ranges::all_of(other.listed, [&](const Shape& shape) { return contains(shape); });
}

Settings Region::problem_of(std::span<const Value> shape) const {
  Settings problem;
  for (std::size_t i = 0; i < dimensions.size(); ++i)
    problem.items.push_back({dimensions[i].name, shape[i]});
  return problem;
}

Shape Region::shape_of(const Settings& problem) const {
  Shape shape;
  for (const Dimension& dimension : dimensions) {
    const Value* value = problem.find(dimension.name);
    if (value == nullptr) throw Error("a problem lacks " + dimension.name);
    shape.push_back(*value);
  }
  return shape;
}

std::string Region::describe() const {
  std::vector<std::string> parts;
  for (const auto& [name, range, values] : has_ranges() ? dimensions : std::vector<Dimension>()) {
    std::vector<std::string> texts;
    for (const Value& value : values) texts.push_back(value.str());
    parts.push_back(range ? fmt::format("{} from {} to {}", name, range->low, range->high)
                          : fmt::format("{}={}", name, excerpt(join(texts, "|"))));
    if (range && range->step > 1) parts.back() += fmt::format(" in multiples of {}", range->step);
  }
  if (!listed.empty()) {
    parts.push_back(fmt::format("{}{} listed shape{}", parts.empty() ? "" : "and ", listed.size(),
                                listed.size() == 1 ? "" : "s"));
  }
  return join(parts, ", ");
}

Region region_of(const Space& space, const DeviceInfo& device, const Settings& given,
                 std::span<const WeightedProblem> listed) {
  const Bindings bindings = device_field_values(device);
  Region region;
  for (const Variable& dimension : space.problem) {
    const bool keeps_range = dimension.range && given.find(dimension.name) == nullptr;
    region.dimensions.push_back(
        {dimension.name,
         keeps_range ? std::optional(evaluate_range(dimension, bindings)) : std::nullopt,
         keeps_range ? Value::List() : values_of(dimension, bindings, given)});
  }
  for (const WeightedProblem& one : listed) region.listed.push_back(region.shape_of(one.problem));
  if (region.has_ranges()) return region;
  // A dispatcher tells texts apart by their positions here.
  for (const Shape& shape : region.listed) {
    for (std::size_t i = 0; i < shape.size(); ++i) {
      Value::List& values = region.dimensions[i].values;
      if (shape[i].is_text()) add_once(values, shape[i]);
    }
  }
  if (!listed.empty()) return region;
  for (const Settings& problem : list_problems(space, device, given))
    region.listed.push_back(region.shape_of(problem));
  return region;
}

void to_json(Json& json, const Region& region) {
  json = {{"dimensions", Json::array()}, {"listed", region.listed}};
  for (const auto& [name, range, values] : region.dimensions) {
    json["dimensions"].push_back(range ? Json{{"name", name},
                                              {"range", {range->low, range->high}},
                                              {"multiple_of", range->step}}
                                       : Json{{"name", name}, {"values", values}});
  }
}

void from_json(const Json& json, Region& region) {
  const auto bound = [](const Json& number) {
    return static_cast<std::int64_t>(std::min(count_from(number), highest_bound));
  };
  region = {};
  for (const Json& item : json.at("dimensions")) {
    Region::Dimension& dimension = region.dimensions.emplace_back();
    item.at("name").get_to(dimension.name);
    if (item.contains("values")) {
      dimension.values = values_from(item.at("values"));
      if (dimension.values.empty()) throw Error("a dimension has no values");
      continue;
    }
    dimension.range = {bound(item.at("range").at(0)), bound(item.at("range").at(1)),
                       bound(item.at("multiple_of"))};
    if (dimension.range->step == 0 || dimension.range->low > dimension.range->high)
      throw Error("a range is empty");
  }
  for (const Json& shape : json.at("listed")) {
    if (region.listed.emplace_back(values_from(shape)).size() != region.dimensions.size())
      throw Error("a shape has the wrong number of values");
  }
}

}  // namespace warptune

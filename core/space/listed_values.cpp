#include "core/space/listed_values.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>

#include "core/expression/operators.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

constexpr std::size_t most_values = 2 * longest_list + longest_list / 10;

std::size_t count_in(const Value& result) {
  return result.is_list() ? result.list().size() : 1;
}

}  // namespace

bool is_storable(const Value& value) {
  if (value.is_integer()) {
    return value.integer() >= lowest_of(ScalarType::int64) &&
           value.integer() <= highest_of(ScalarType::uint64);
  }
  return value.is_text() ? !contains(value.text(), "\n")
                         : value.is_number() && std::isfinite(value.real());
}

Value::List results_of(const Variable& variable, const Bindings& bindings, std::size_t& total) {
  Value::List results;
  for (const Expression& source : variable.values) {
    total += count_in(results.emplace_back(source.evaluate(bindings)));
    if (total > most_values) {
      source.fail(bindings,
                  fmt::format("the space lists over {} values, which is the limit", most_values),
                  "Take larger steps.");
    }
  }
  return results;
}

Value::List distinct_values(const Variable& variable, const Value::List& results,
                            const Bindings& bindings) {
  Value::List values;
  std::unordered_set<std::string> seen;
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const Value& value : std::span(
             results[i].is_list() ? results[i].list().data() : &results[i], count_in(results[i]))) {
      if (!is_storable(value)) {
        variable.values[i].fail(
            bindings, fmt::format("{} cannot be a value", value.brief_repr()),
            "Values are 64-bit integers, finite floats, booleans or one line of text.");
      }
      if (seen.insert(value.str()).second) values.push_back(value);
    }
  }
  if (values.empty()) {
    variable.values[0].fail(bindings, fmt::format("'{}' has no values", variable.name),
                            "range() stops before its end.");
  }
  return values;
}

std::uint32_t default_index(const Variable& variable, const Value::List& values,
                            const Bindings& bindings) {
  if (!variable.default_value) return 0;
  const Value wanted = variable.default_value->evaluate(bindings);
  auto found = std::ranges::find(values, wanted);
  if (found == values.end()) {
    found = std::ranges::find_if(
        values, [&](const Value& value) { return compare(Operator::equal, value, wanted); });
  }
  if (found == values.end()) {
    std::vector<std::string> listed;
    for (const Value& value : values) listed.push_back(value.str());
    variable.default_value->fail(bindings,
                                 fmt::format("the default {} is not among the values of '{}'",
                                             wanted.brief_str(), variable.name),
                                 suggest(wanted.brief_str(), listed));
  }
  return static_cast<std::uint32_t>(found - values.begin());
}

}  // namespace warptune

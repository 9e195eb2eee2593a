// ConfigurationSpace, Search and Budget.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/backends/discovery.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/reading.hpp"
#include "core/space/t1/conversion.hpp"
#include "core/support/text.hpp"

namespace warptune::t1 {
namespace {

Value json_value(const YamlNode& node) {
  const bool quoted = node.where.document->text[node.where.offset] == '"';
  const std::string& text = node.text();
  if (quoted) return text;
  return parse_number(text).value_or(parse_setting_value(text));
}

void read_constants(Conversion& conversion) {
  conversion.constants["defaultSize"] = "1";
  const YamlNode* config = conversion.take(&conversion.root, "BenchmarkConfig");
  if (config == nullptr) return;
  for (const YamlNode& constant : config->members()) {
    if (!constant.is_scalar()) continue;
    conversion.take(config, constant.key);
    conversion.constants[constant.key] = json_value(constant).repr();
  }
}

// KTT converts the values to the stated type. Kernel Tuner leaves them.
Value as_stated(const Value& value, const std::string& type) {
  if (!value.is_number()) return value;
  if (type == "float") return value.real();
  if (type == "bool") return value.truth();
  const auto truncated = Value(std::trunc(value.real())).whole();
  if ((type == "int" || type == "uint") && truncated)
    return value.is_integer() ? value.integer() : *truncated;
  return value;
}

struct ValueList {
  std::string expression;
  Value::List values;
};

ValueList read_value_list(Conversion& conversion, const YamlNode& node, const std::string& type) {
  ValueList list;
  if (node.is_list()) {
    for (const YamlNode& item : node.children) list.values.push_back(json_value(item));
  } else {
    list.expression = conversion.expression(node);
    const Value given = Expression(list.expression, {}, node.where).evaluate({});
    list.values = given.is_list() ? given.list() : Value::List{given};
  }
  for (Value& value : list.values) {
    const Value converted = conversion.has_problem_size ? value : as_stated(value, type);
    if (converted != value) list.expression.clear();
    value = converted;
  }
  if (list.expression.empty()) list.expression = Value(list.values).repr();
  return list;
}

void convert_parameter(Conversion& conversion, const YamlNode& parameter, YamlNode& parameters) {
  const YamlNode& name = conversion.require(parameter, "Name");
  if (conversion.parameters.contains(name.text())) {
    name.where.fail(fmt::format("two parameters are named '{}'", name.text()), "Remove one.");
  }
  const YamlNode& values = conversion.require(parameter, "Values");
  const ValueList list =
      read_value_list(conversion, values, conversion.take_word(&parameter, "Type"));
  conversion.parameters[name.text()] = list.expression;
  YamlNode& converted = put(parameters, name.text(), empty_map(name));
  converted.key_where = name.where;
  put(converted, "values", list.expression, values);
  if (contains(name.text(), "nvml_") || name.text() == "tegra_gr_clock" ||
      name.text() == "cuda_sm_percentage") {
    conversion.note(
        name, fmt::format("'{}' is a macro and no more: warptune never changes a device's settings",
                          name.text()));
  }

  const YamlNode* given = conversion.take(&parameter, "Default");
  if (given == nullptr) return;
  const std::vector<const YamlNode*> items = given->items();
  const auto found = std::ranges::find_if(list.values, [&](const Value& value) {
    if (items.size() != 1 || !items[0]->is_scalar()) return false;
    const Value wanted = parse_setting_value(items[0]->text());
    return value.str() == items[0]->text() ||
           (value.is_number() && wanted.is_number() && value.real() == wanted.real());
  });
  if (found == list.values.end()) {
    return conversion.decline(&parameter, "Default",
                              fmt::format("it is no value of '{}'", name.text()));
  }
  put(converted, "default", found->repr(), *given);
}

Instance instance_of(const YamlNode& converted) {
  auto space = std::make_shared<Space>();
  read_variables(converted, *space);
  return {space, stand_in_device(Backend::cuda), {}};
}

// Neither tuner reads Default, so files leave it out or break their own conditions with it.
void settle_default(Conversion& conversion, YamlNode& parameters, bool any_stated) {
  const Instance instance = instance_of(conversion.result.space);
  const auto why = instance.why_excluded(instance.config_at(instance.written_default()));
  constexpr std::uint64_t most_steps = 20'000'000;
  Enumerator walk(instance, instance.written_default());
  if (!why || !walk.next(most_steps)) return;
  const Settings valid = instance.config_at(walk.point());
  Settings changed;
  for (std::size_t i = 0; i < valid.items.size(); ++i) {
    if (walk.point()[i] == instance.written_default()[i]) continue;
    YamlNode& parameter = parameters.children[i];
    parameter.children.resize(1);
    put(parameter, "default", valid.items[i].value.repr(), parameter);
    changed.items.push_back(valid.items[i]);
  }
  if (any_stated)
    conversion.note(parameters, fmt::format("the default takes {}, because as written {}",
                                            changed.describe(), *why));
}

std::optional<std::string> strategy_named(const std::string& name) {
  if (name == "brute_force" || name == "deterministic") return "exhaustive";
  if (name == "random_sample" || name == "random") return "random";
  if (name == "simulated_annealing" || name == "genetic_algorithm" || name == "pso") return name;
  return std::nullopt;
}

void convert_budget(Conversion& conversion, const YamlNode& budget, YamlNode& limits) {
  const YamlNode& type = conversion.require(budget, "Type");
  const YamlNode& value = conversion.require(budget, "BudgetValue");
  if (value.number() <= 0) value.where.fail("the budget must be above 0", "Or leave it out.");
  const std::size_t kind =
      type.choice({"TuningDuration", "ConfigurationCount", "ConfigurationFraction"});
  if (kind == 0) return put(limits, "", value.text() + "s", value);
  const double unit =
      kind == 1 ? 1
                : static_cast<double>(count_configurations(instance_of(conversion.result.space)));
  put(limits, "", fmt::format("{:.0f}", std::max(1.0, std::round(value.number() * unit))), value);
}

}  // namespace

void convert_search_space(Conversion& conversion) {
  read_constants(conversion);
  const YamlNode& space = conversion.require(conversion.root, "ConfigurationSpace");
  const YamlNode& listed = conversion.require(space, "TuningParameters");
  YamlNode parameters = empty_map(listed);
  for (const YamlNode* parameter : listed.items())
    convert_parameter(conversion, *parameter, parameters);
  const bool any_default = std::ranges::any_of(
      parameters.children, [](const YamlNode& parameter) { return parameter.children.size() > 1; });
  YamlNode constraints = empty_list(space);
  for (const char* name : {"Conditions", "Constraints"}) {
    const YamlNode* conditions = conversion.take(&space, name);
    if (conditions == nullptr) continue;
    for (const YamlNode* condition : conditions->items()) {
      // Real files leave names out of this list, so the expression alone is trusted.
      conversion.pass_over(condition, "Parameters");
      const YamlNode& expression = conversion.require(*condition, "Expression");
      put(constraints, "", conversion.expression(expression), expression);
    }
  }
  YamlNode& converted = conversion.result.space;
  const std::size_t position = converted.children.size();
  put(converted, "parameters", std::move(parameters));
  if (!constraints.children.empty()) put(converted, "constraints", std::move(constraints));
  settle_default(conversion, converted.children[position], any_default);
}

void convert_search(Conversion& conversion) {
  YamlNode search = empty_map(conversion.root);
  const YamlNode* given = conversion.take(&conversion.root, "Search");
  if (const YamlNode* name = conversion.take(given, "Name")) {
    if (const auto strategy = strategy_named(lowercase(name->text()))) {
      put(search, "strategy", *strategy, *name);
    } else {
      conversion.note(*name, fmt::format("warptune has no strategy '{}', and uses its own, auto",
                                         name->text()));
    }
  }
  conversion.decline(given, "Attributes", "warptune's strategies take no options");
  if (const YamlNode* budgets = conversion.take(&conversion.root, "Budget")) {
    YamlNode limits = empty_list(*budgets);
    for (const YamlNode* budget : budgets->items()) convert_budget(conversion, *budget, limits);
    if (!limits.children.empty()) put(search, "budget", std::move(limits));
  }
  if (!search.children.empty()) put(conversion.result.space, "search", std::move(search));
}

}  // namespace warptune::t1

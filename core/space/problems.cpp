#include "core/space/problems.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "core/expression/operators.hpp"
#include "core/source/lexer.hpp"
#include "core/space/listed_values.hpp"
#include "core/space/region.hpp"
#include "core/support/lists.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

[[noreturn]] void refuse_problem_count(const Variable& dimension) {
  dimension.where.fail(
      fmt::format("the space has over {} problems, which is the limit", most_problems),
      "Every combination is tuned; list fewer values, or give a range.");
}

// The default first, and then so many from one end to the other, evenly on a logarithmic scale.
Value::List values_in_range(const Variable& dimension, const Bindings& bindings, int steps) {
  const Range range = evaluate_range(dimension, bindings);
  Value::List values;
  if (dimension.default_value) values.push_back(dimension.default_value->evaluate(bindings));
  const double low = std::log2(std::max(1.0, static_cast<double>(range.low)));
  const double high = std::log2(std::max(1.0, static_cast<double>(range.high)));
  for (int step = 0; step <= steps; ++step) {
    const double power = std::exp2(std::round(std::lerp(low, high, 1.0 * step / steps)));
    const Value size = step == steps                ? range.high
                       : step == 0 && range.low > 0 ? range.low
                                                    : range.nearest(power);
    add_once(values, size);
  }
  return values;
}

// For a list of shapes, `row` chooses one, and for a range `steps` says how finely to take it.
std::vector<Settings> cross_product(const Space& space, const Bindings& bindings,
                                    const Settings& given, std::optional<std::size_t> row,
                                    int steps) {
  std::vector<Settings> problems{Settings{}};
  for (const Variable& dimension : space.problem) {
    Value::List chosen;
    if (given.find(dimension.name) != nullptr || !(row || dimension.range)) {
      chosen = values_of(dimension, bindings, given);
    } else if (dimension.range) {
      chosen = values_in_range(dimension, bindings, steps);
    } else {
      chosen = values_of({dimension.name, dimension.where, 0, {dimension.values[*row]}}, bindings);
    }
    if (problems.size() * chosen.size() > most_problems) refuse_problem_count(dimension);
    std::vector<Settings> extended;
    for (const Settings& problem : problems) {
      for (const Value& value : chosen) {
        extended.push_back(problem);
        extended.back().items.push_back({dimension.name, value});
      }
    }
    problems = std::move(extended);
  }
  return problems;
}

std::vector<Settings> unfiltered_problems(const Space& space, const Bindings& bindings,
                                          const Settings& given, int steps) {
  const bool gives_all = std::ranges::all_of(
      space.problem, [&](const Variable& dimension) { return given.find(dimension.name); });
  if (!space.lists_shapes || gives_all) return cross_product(space, bindings, given, {}, steps);
  std::vector<Settings> problems;
  std::unordered_set<std::string> seen;
  for (std::size_t row = 0; row < space.problem[0].values.size(); ++row) {
    for (Settings& problem : cross_product(space, bindings, given, row, steps)) {
      if (seen.insert(problem.key()).second) problems.push_back(std::move(problem));
    }
    if (problems.size() > most_problems) refuse_problem_count(space.problem[0]);
  }
  return problems;
}

bool uses(const Expression& expression, const Variable& dimension) {
  return std::ranges::count(expression.names_used(), dimension.slot, &ScopeName::slot) > 0;
}

bool reaches_kernel(const KernelSpec& kernel, const Variable& dimension) {
  const auto is_in = [&](const Expression& expression) { return uses(expression, dimension); };
  const bool found =
      has_word(kernel.function, dimension.name) || is_in(kernel.when) ||
      is_in(kernel.max_registers) || (kernel.compiler && is_in(*kernel.compiler)) ||
      std::ranges::any_of(kernel.options, is_in, &CompileOption::when) ||
      std::ranges::any_of(kernel.defines, [&](const auto& item) { return is_in(item.second); });
  if (found || kernel.convention != Convention::kernel_tuner || !kernel.sources) return found;
  const auto reaches_macro = [&](const std::vector<Expression>& axes, std::string_view macro) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (is_in(axes[axis]) &&
          kernel.sources->contains_word(fmt::format("{}_{}", macro, "xyz"[axis])))
        return true;
    }
    return false;
  };
  return reaches_macro(kernel.launch.grid, "grid_size") ||
         reaches_macro(kernel.launch.block, "block_size");
}

}  // namespace

void check_problem_names(const Space& space, const Settings& given) {
  for (const Setting& setting : given.items) {
    if (std::ranges::count(space.problem, setting.name, &Variable::name) > 0) continue;
    std::vector<std::string> names;
    for (const Variable& dimension : space.problem) names.push_back(dimension.name);
    throw InputError(fmt::format(
        "the problem of '{}' has no '{}'. {}", space.name, setting.name,
        names.empty() ? "The space has no 'problem' section." : suggest(setting.name, names)));
  }
}

Value like_listed(const Setting& given, const Value::List& listed) {
  const Value& value = given.value;
  const bool numeric = std::ranges::all_of(listed, &Value::is_number);
  if (!is_storable(value) || (numeric && !value.is_number())) {
    throw InputError(fmt::format("the problem's '{}' cannot be {}. The space lists values like {}.",
                                 given.name, value.brief_repr(), listed[0].brief_repr()));
  }
  for (const Value& known : listed) {
    if (compare(Operator::equal, known, value)) return known;
  }
  if (numeric && listed[0].kind() == Value::Kind::real) return value.real();
  const auto whole = value.whole();
  return numeric && whole && is_storable(*whole) ? Value(*whole) : value;
}

Value::List values_of(const Variable& dimension, const Bindings& bindings, const Settings& given) {
  Value::List listed;
  if (dimension.range) {
    listed = values_in_range(dimension, bindings, 2);
  } else {
    std::size_t total = 0;
    const Value::List results = results_of(dimension, bindings, total);
    if (total > most_problems) refuse_problem_count(dimension);
    listed = distinct_values(dimension, results, bindings);
  }
  Value::List chosen;
  for (const Setting& setting : given.items) {
    if (setting.name != dimension.name) continue;
    const Value value = like_listed(setting, listed);
    add_once(chosen, value);
  }
  return chosen.empty() ? listed : chosen;
}

bool meets_filters(const Space& space, const Bindings& bindings) {
  try {
    return std::ranges::all_of(space.constraints, [&](const Expression& constraint) {
      return space.uses_parameter(constraint) || constraint.holds(bindings);
    });
  } catch (const InputError&) {
    return false;
  }
}

std::vector<Settings> list_problems(const Space& space, const DeviceInfo& device,
                                    const Settings& given) {
  check_problem_names(space, given);
  Bindings bindings = device_field_values(device);
  bindings.resize(space.slot_count());
  const auto ranges = static_cast<double>(std::ranges::count_if(
      space.problem, [](const Variable& dimension) { return dimension.range.has_value(); }));
  // Filters may refuse the ends and the middles, and allow what lies between.
  const int finest = std::clamp(static_cast<int>(std::pow(1000, 1 / std::max(ranges, 1.0))), 2, 64);
  for (const int steps : {2, finest}) {
    std::vector<Settings> problems = unfiltered_problems(space, bindings, given, steps);
    std::erase_if(problems, [&](const Settings& problem) {
      for (std::size_t i = 0; i < problem.items.size(); ++i)
        bindings[space.problem[i].slot] = problem.items[i].value;
      return !meets_filters(space, bindings);
    });
    if (!problems.empty()) return problems;
  }
  return unfiltered_problems(space, bindings, given, 2);
}

bool follows_problem(const Space& space, const Expression& expression) {
  return std::ranges::any_of(expression.names_used(), [&](const ScopeName& used) {
    return used.slot >= space.first_problem_slot() && used.slot < space.first_parameter_slot();
  });
}

bool values_follow_problem(const Space& space, const Variable& parameter) {
  return std::ranges::any_of(parameter.values,
                             [&](const Expression& one) { return follows_problem(space, one); });
}

bool reaches_code(const Space& space, const Variable& dimension) {
  const auto is_in_kernel = [&](const KernelSpec& kernel) {
    return reaches_kernel(kernel, dimension);
  };
  return dimension.define != Define::never || std::ranges::any_of(space.kernels, is_in_kernel) ||
         (space.reference_kernel && is_in_kernel(*space.reference_kernel)) ||
         std::ranges::any_of(space.variable_types.expressions,
                             [&](const Expression& type) { return uses(type, dimension); });
}

}  // namespace warptune

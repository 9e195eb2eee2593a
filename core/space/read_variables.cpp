#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <array>

#include "core/expression/lexer.hpp"
#include "core/source/lexer.hpp"
#include "core/space/reading.hpp"
#include "core/space/settings.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

void declare(const YamlNode* section, std::vector<Variable>& variables, Space& space) {
  if (section == nullptr) return;
  const bool is_parameter = &variables == &space.parameters;
  for (const YamlNode& member : section->members()) {
    const std::string& name = member.key;
    if (!is_identifier(name)) {
      member.key_where.fail(fmt::format("'{}' cannot be a name", name),
                            "Use letters, digits and underscores, as in C.");
    }
    if (is_reserved_word(name) || (is_parameter && names_a_measurement(name))) {
      member.key_where.fail(fmt::format("the name '{}' is reserved", name), "Choose another.");
    }
    if (is_parameter && std::ranges::count(space.problem, name, &Variable::name) > 0) {
      member.key_where.fail(fmt::format("'{}' is both a problem value and a parameter", name),
                            "Rename one of them.");
    }
    Variable variable;
    variable.name = name;
    variable.where = member.key_where;
    variable.slot = space.index_slot();
    variable.define = is_parameter ? Define::when_mentioned : Define::never;
    variables.push_back(std::move(variable));
  }
}

// No C literal ends in one of these, so it is no text for the kernel.
bool has_unit(std::string_view text) {
  constexpr std::array<std::string_view, 15> units{
      "k", "m", "g", "ki", "mi", "gi", "kb", "mb", "gb", "kib", "mib", "gib", "us", "ms", "s"};
  const std::size_t end = std::min(text.find_first_not_of("0123456789._"), text.size());
  return parse_number(text.substr(0, end)) &&
         std::ranges::count(units, lowercase(trim(text.substr(end)))) > 0;
}

// Such as `32, 64` without brackets, `1 2 4`, `1..4`, or the `...` of [32, 64, ..., 256].
bool is_numbers_run_together(const std::string& text) {
  constexpr std::string_view wide_comma = "\xEF\xBC\x8C";
  return text.find_first_not_of(fmt::format("0123456789_.,; {}", wide_comma)) ==
             std::string::npos &&
         (text.find_first_of(",; ") != std::string::npos || contains(text, "..") ||
          contains(text, wide_comma));
}

// `sqrt(2.0)` and `log2(tile)` are C as well as Python. Stored results have them as text.
bool is_call_for_the_kernel(const Expression& value, const Space& space) {
  constexpr std::array<std::string_view, 8> functions_of_c{"sqrt", "log",   "log2", "log10",
                                                           "exp",  "floor", "ceil", "trunc"};
  const std::vector<Token> tokens = tokenize(value.text(), value.where());
  bool calls = false;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i].text == "[") return false;
    if (tokens[i].text != "(" || tokens[i - 1].kind != Token::Kind::name) continue;
    if (std::ranges::count(functions_of_c, tokens[i - 1].text) == 0) return false;
    calls = true;
  }
  return calls && (value.names_used().empty() || space.uses_parameter(value));
}

/// What the reading of one variable's values depends on.
struct ValueContext {
  const Space& space;
  const Scope& scope;
  /// It is a dimension of the problem, and its values never become source text.
  bool is_size;
};

// 32 and `padded` are values and 2**20 is arithmetic. What is neither, such as `unsigned int`
// or 1.0f, is text for the kernel, unless it plainly tries to be an expression.
Expression read_value(const YamlNode& node, const ValueContext& context, bool alone) {
  const Scope& scope = context.scope;
  const Value plain = (context.is_size ? parse_size_value : parse_setting_value)(node.text());
  if (!plain.is_text() || is_identifier(plain.text())) return Expression(plain, node.where);
  if (has_unit(plain.text())) {
    node.where.fail(
        fmt::format("the unit in '{}' is not understood", plain.text()),
        fmt::format("Write a number without a unit, such as 48 * 1024. For a text, write \"'{}'\".",
                    plain.text()));
  }
  if (is_numbers_run_together(plain.text())) {
    node.where.fail(fmt::format("'{}' is not one value", plain.text()),
                    fmt::format("Write a list such as [1, 2, 4], or \"range(32, 257, 32)\". For a "
                                "text, write \"'{}'\".",
                                plain.text()));
  }
  Scope every_name = scope;
  for (ScopeName& name : every_name) name.refusal.clear();
  try {
    const Expression value = read_expression(node, every_name);
    if (!alone && !context.is_size && is_call_for_the_kernel(value, context.space))
      return Expression(plain, node.where);
  } catch (const InputError&) {
    const std::string& text = plain.text();
    const bool has_brackets = text.find_first_of("([") != std::string::npos;
    if (!(has_brackets && alone) && !contains(text, "device.") && !contains(text, "range(")) {
      return Expression(plain, node.where);
    }
  }
  return read_expression(node, scope);
}

void read_values(const YamlNode& node, const ValueContext& context, Variable& variable) {
  for (const YamlNode* item : node.items()) {
    variable.values.push_back(read_value(*item, context, !node.is_list()));
  }
  if (variable.values.empty()) {
    node.where.fail(fmt::format("'{}' has no values", variable.name),
                    "List at least one, for instance [1, 2, 4].");
  }
}

bool is_named_in_a_define_or_function(const std::string& name, const YamlNode& node, bool inside) {
  inside = inside || node.key == "defines" || node.key == "function";
  bool named = false;
  if (inside) for_each_word(node.scalar, [&](std::string_view word) { named |= word == name; });
  return named || std::ranges::any_of(node.children, [&](const YamlNode& child) {
           return is_named_in_a_define_or_function(name, child, inside);
         });
}

void define(const YamlNode& root, const YamlNode* section, bool is_problem, Space& space) {
  const Scope scope = scope_of(space, is_problem ? Sees::device : Sees::problem);
  std::vector<Variable>& variables = is_problem ? space.problem : space.parameters;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    const YamlNode& node = section->members()[i];
    Variable& variable = variables[i];
    const bool has_range = is_problem && node.is_map() &&
                           (node.find("range") != nullptr || node.find("multiple_of") != nullptr);
    std::vector<std::string> keys{"values", "default", "define"};
    if (is_problem) keys.emplace_back("range");
    if (has_range) keys = {"range", "multiple_of", "default"};
    if (node.is_map()) node.allow_keys(keys);
    if (const YamlNode* mode = node.is_map() ? node.find("define") : nullptr) {
      variable.define = static_cast<Define>(mode->choice({"auto", "always", "never", "replace"}));
    }
    const ValueContext context{space, scope,
                               is_problem && variable.define == Define::never &&
                                   !is_named_in_a_define_or_function(variable.name, root, false)};
    if (has_range) {
      read_range(node, scope, variable);
    } else {
      read_values(node.is_map() ? node.require("values", "[1, 2, 4]") : node, context, variable);
    }
    if (const YamlNode* given = node.is_map() ? node.find("default") : nullptr) {
      variable.default_value = read_value(*given, context, false);
    }
  }
}

}  // namespace

bool names_a_measurement(std::string_view name) {
  constexpr std::array<std::string_view, 7> taken{
      "time",           "times",    "timestamp", "compile_time", "verification_time",
      "benchmark_time", "__error__"};
  return name.starts_with("warptune_") || std::ranges::count(taken, name) > 0;
}

void read_variables(const YamlNode& root, Space& space) {
  const YamlNode* problem = root.find("problem");
  space.lists_shapes = problem != nullptr && problem->is_list();
  const YamlNode columns = space.lists_shapes ? columns_of_shapes(*problem) : YamlNode();
  if (space.lists_shapes) problem = &columns;
  declare(problem, space.problem, space);
  declare(root.find("parameters"), space.parameters, space);
  define(root, problem, true, space);
  define(root, root.find("parameters"), false, space);
  if (const YamlNode* constraints = root.find("constraints")) {
    const Scope scope = scope_of(space, Sees::parameters);
    for (const YamlNode* constraint : constraints->items()) {
      space.constraints.push_back(read_expression(*constraint, scope));
    }
  }
}

}  // namespace warptune

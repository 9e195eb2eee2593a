#include "core/space/possible_values.hpp"

#include <warptune/error.hpp>

namespace warptune {

const Variable* variable_in_slot(const Space& space, std::size_t slot) {
  if (slot < space.first_problem_slot() || slot >= space.index_slot()) return nullptr;
  return slot < space.first_parameter_slot()
             ? &space.problem[slot - space.first_problem_slot()]
             : &space.parameters[slot - space.first_parameter_slot()];
}

std::optional<Value::List> possible_values(const Variable& variable) {
  if (variable.range) return std::nullopt;
  Value::List values;
  for (const Expression& source : variable.values) {
    if (!source.names_used().empty()) return std::nullopt;
    const Value value = source.evaluate({});
    for (const Value& item : value.is_list() ? value.list() : Value::List{value})
      values.push_back(item);
  }
  return values;
}

std::optional<Value::List> possible_values(const Expression& expression, const Space& space) {
  constexpr std::size_t most_combinations = 100'000;
  std::vector<Value::List> inputs;
  std::size_t combinations = 1;
  for (const ScopeName& used : expression.names_used()) {
    const Variable* variable = variable_in_slot(space, used.slot);
    auto values = variable != nullptr ? possible_values(*variable) : std::nullopt;
    if (!values) return std::nullopt;
    combinations *= values->size();
    if (combinations > most_combinations) return std::nullopt;
    inputs.push_back(std::move(*values));
  }
  Value::List results;
  Bindings bindings(space.slot_count());
  for (std::size_t combination = 0; combination < combinations; ++combination) {
    for (std::size_t i = 0, rest = combination; i < inputs.size(); rest /= inputs[i++].size())
      bindings[expression.names_used()[i].slot] = inputs[i][rest % inputs[i].size()];
    try {
      results.push_back(expression.evaluate(bindings));
    } catch (const InputError&) {
      // A constraint may exclude this combination. If none does, its use reports the mistake.
    }
  }
  return results;
}

}  // namespace warptune

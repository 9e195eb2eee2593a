#include "core/space/former_constraints.hpp"

#include <warptune/error.hpp>

#include <algorithm>

#include "core/space/problems.hpp"
#include "core/space/reading.hpp"

namespace warptune {

std::vector<std::string> constraints_on_problem(const Space& space) {
  std::vector<std::string> texts;
  for (const Expression& constraint : space.constraints) {
    if (follows_problem(space, constraint)) texts.push_back(constraint.text());
  }
  return texts;
}

std::vector<Expression> former_constraints(const Space& space,
                                           const std::vector<std::string>& stored) {
  std::vector<Expression> former;
  for (const std::string& text : stored) {
    if (std::ranges::count(space.constraints, text, &Expression::text) > 0) continue;
    try {
      former.emplace_back(text, scope_of(space, Sees::parameters));
    } catch (const InputError&) {
      former.emplace_back(Value(false));
    }
  }
  return former;
}

const Expression* first_broken(const std::vector<Expression>& constraints,
                               const Bindings& bindings) {
  for (const Expression& constraint : constraints) {
    try {
      if (constraint.holds(bindings)) continue;
    } catch (const InputError&) {
    }
    return &constraint;
  }
  return nullptr;
}

}  // namespace warptune

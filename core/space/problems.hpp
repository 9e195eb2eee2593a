#pragma once

#include <vector>

#include "core/space/settings.hpp"
#include "core/space/space.hpp"

namespace warptune {

constexpr std::size_t most_problems = 100'000;

/// The space's problems that meet its filters, with `given` in place of their dimensions' values. A
/// name may be given more than once. A range is stood for by its ends and its middle. Where the
/// filters leave none, it gives them all, so that the first one's error names the constraint.
/// Throws InputError for a name that the space lacks.
std::vector<Settings> list_problems(const Space& space, const DeviceInfo& device,
                                    const Settings& given = {});

/// Throws InputError for a name that the space's problem lacks.
void check_problem_names(const Space& space, const Settings& given);

/// Those that `given` has for this dimension, or else those that the space lists.
Value::List values_of(const Variable& dimension, const Bindings& bindings,
                      const Settings& given = {});

/// Any value will do, but 4096.0 and 4096 must not become two problems. Throws InputError.
Value like_listed(const Setting& given, const Value::List& listed);

/// Whether the constraints that name no parameter hold. One that cannot be evaluated does not.
bool meets_filters(const Space& space, const Bindings& bindings);

/// Whether the expression names a dimension of the problem.
bool follows_problem(const Space& space, const Expression& expression);
/// Whether one of the parameter's listed values does.
bool values_follow_problem(const Space& space, const Variable& parameter);

/// Whether the dimension can change what is compiled.
bool reaches_code(const Space& space, const Variable& dimension);

}  // namespace warptune

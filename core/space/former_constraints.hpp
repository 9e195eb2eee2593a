#pragma once

// What was verified under a constraint says nothing of the problems that it kept out. So a cache
// keeps those constraints, and they go on holding after the space has loosened or dropped them.

#include <string>
#include <vector>

#include "core/space/space.hpp"

namespace warptune {

/// The texts of the space's constraints that name a dimension of the problem.
std::vector<std::string> constraints_on_problem(const Space& space);

/// Those of the stored texts that the space no longer has. One that it cannot read never holds.
std::vector<Expression> former_constraints(const Space& space,
                                           const std::vector<std::string>& stored);

/// The first that does not hold, or cannot be evaluated. Null where all hold.
const Expression* first_broken(const std::vector<Expression>& constraints,
                               const Bindings& bindings);

}  // namespace warptune

#pragma once

// What a space's values can be, as far as that is known before a device and a problem are.

#include "core/space/space.hpp"

namespace warptune {

/// Null for a slot of the device, the index or the occupancy.
const Variable* variable_in_slot(const Space& space, std::size_t slot);

/// Nothing where the values follow the device or the problem.
std::optional<Value::List> possible_values(const Variable& variable);
/// For every combination of the values that it uses, whatever the constraints say. Nothing where
/// one of those is not known, or the combinations are too many.
std::optional<Value::List> possible_values(const Expression& expression, const Space& space);

}  // namespace warptune

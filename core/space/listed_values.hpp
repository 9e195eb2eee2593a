#pragma once

// From the expressions of a parameter or a dimension to its values.

#include "core/space/space.hpp"

namespace warptune {

bool is_storable(const Value& value);

/// Each of the variable's expressions gives a value or a list. `total` counts the values so far.
Value::List results_of(const Variable& variable, const Bindings& bindings, std::size_t& total);

/// Repeats are dropped, since lists that are joined or computed from the device often overlap.
Value::List distinct_values(const Variable& variable, const Value::List& results,
                            const Bindings& bindings);

std::uint32_t default_index(const Variable& variable, const Value::List& values,
                            const Bindings& bindings);

}  // namespace warptune

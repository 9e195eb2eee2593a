#pragma once

#include <string>

#include "core/space/space.hpp"
#include "tuner/results/cpp_struct.hpp"

namespace warptune {

/// The functions that those expressions call, for the namespace `detail`.
extern const std::string_view cpp_arithmetic;

/// The expression in C++, over the members of a variable `problem`. All other names take their
/// values from `bindings`. Where Python would raise an error, it clears a variable `ok`. Throws
/// InputError for what it cannot write.
std::string cpp_expression(const Expression& expression, const Space& space,
                           const Bindings& bindings, const CppStruct& problem);

}  // namespace warptune

#pragma once

// A head is what stands before a declaration's `;` or `{`.

#include "tuner/tools/init/declarations.hpp"

namespace warptune::init {

bool starts_a_kernel(TokenSpan head);
/// `head` without a template's parameters and without attributes such as __align__(16).
Tokens plain_head(TokenSpan head);
/// Its body holds the head alone. `prefix` names the namespaces around it.
KernelDeclaration read_kernel_head(TokenSpan head, const std::string& prefix,
                                   const Declarations& found);

}  // namespace warptune::init

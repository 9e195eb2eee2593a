#pragma once

// What a file's own host code does with a kernel.

#include "tuner/tools/init/declarations.hpp"

namespace warptune::init {

/// For each of the template's parameters, the different arguments that the sources give it, in
/// their order. Numbers are worked out. What depends on another template is left out.
std::vector<std::vector<std::string>> template_arguments_of(const KernelDeclaration& kernel,
                                                            const Declarations& found);

/// The block with which the sources launch the kernel: for each axis a number, one of `names`, or
/// an empty text where it is computed. Empty where they do not show it.
std::vector<std::string> block_of(const KernelDeclaration& kernel, const Declarations& found,
                                  const std::vector<std::string>& names);

}  // namespace warptune::init

#pragma once

#include "tuner/tools/init/outline.hpp"

namespace warptune::init {

/// The items of the list `arguments`, as YAML. Adds a warning for each that the user must correct.
std::string write_arguments(const Outline& outline, std::vector<std::string>& warnings);

}  // namespace warptune::init

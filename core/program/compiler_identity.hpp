#pragma once

#include <optional>
#include <string>

#include "core/space/instance.hpp"

namespace warptune {

/// Names every compiler that a candidate of the space may use. Timings under different identities
/// are never ranked together. Throws Error where one is not installed.
std::string compiler_identity(const Instance& instance);

/// The same, but nothing on a machine that only launches.
std::optional<std::string> installed_compiler(const Instance& instance);

/// Whether any candidate may be compiled by nvcc.
bool may_use_nvcc(const Space& space);

}  // namespace warptune

#pragma once

#include <memory>

#include "core/device/compiler.hpp"

namespace warptune::cuda {

/// Its requests must have one word in each option, and name one target: see with_target(). Throws
/// Error where there is no nvcc.
std::unique_ptr<Compiler> make_nvcc_compiler(const DeviceInfo& device);

}  // namespace warptune::cuda

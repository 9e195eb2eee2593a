#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/device/compiler.hpp"

namespace warptune::cuda {

/// Each is what follows `compute_` or `sm_`, such as "90a".
struct Target {
  /// What the front end compiles for, and so what __CUDA_ARCH__ is.
  std::string ptx;
  std::string code;

  [[nodiscard]] std::string nvcc_option() const;
};

/// Removes the options that name targets. Of those targets, returns the one whose code a program
/// built with them would run on a device of this compute capability. Throws InputError where they
/// name some, and none would run.
std::optional<Target> take_target(std::vector<std::string>& words, std::uint64_t capability);

/// Gives each request one target for the device. Code that needs the architecture's own
/// instructions, such as wgmma, and whose options do not say so, is compiled again for sm_90a.
std::unique_ptr<Compiler> with_target(std::unique_ptr<Compiler> compiler, const DeviceInfo& device);

}  // namespace warptune::cuda

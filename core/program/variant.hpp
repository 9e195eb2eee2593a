#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/device/context.hpp"
#include "core/space/space.hpp"

namespace warptune {

/// One compiled configuration on a device, with its variables.
class Variant {
 public:
  /// `arguments` must outlive this.
  Variant(std::shared_ptr<DeviceKernel> kernel, const std::vector<ArgumentSpec>& arguments)
      : specs_(arguments), kernel_(std::move(kernel)) {}

  /// Gives the constant-memory argument at `index` its contents. `memory` must outlive this.
  void set_constant(DeviceQueue& queue, std::size_t index, MemoryHandle memory, std::size_t bytes);

  /// The variable of the argument at `index`, which is always given the same number of `bytes`.
  /// Null where this build has none. Throws LaunchRefused where they do not fit.
  DeviceVariable* variable(std::size_t index, std::size_t bytes);

  /// `arguments` are the space's, in order, without those that are variables alone.
  void launch(DeviceQueue& queue, const LaunchShape& shape, std::span<const RawArgument> arguments);

  /// For a driver's kernels, whose arguments the space does not describe.
  [[nodiscard]] DeviceKernel& kernel() { return *kernel_; }

 private:
  const std::vector<ArgumentSpec>& specs_;
  std::shared_ptr<DeviceKernel> kernel_;
  std::map<std::size_t, std::unique_ptr<DeviceVariable>> variables_;
  /// By argument. Empty unless the back end takes constant memory as parameters.
  std::vector<MemoryHandle> constant_parameters_;
};

}  // namespace warptune

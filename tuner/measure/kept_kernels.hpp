#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/device/context.hpp"

namespace warptune {

/// Keeps kernels loaded from one problem to the next. One with variables is loaded afresh each
/// time, since they may be large, and no candidate may meet what another has left in them.
class KeptKernels {
 public:
  explicit KeptKernels(DeviceContext& context) : context_(context) {}

  [[nodiscard]] DeviceContext& context() const { return context_; }
  std::shared_ptr<DeviceKernel> load(const Binary& binary);

 private:
  DeviceContext& context_;
  std::map<std::string, std::shared_ptr<DeviceKernel>> kernels_;
  std::size_t bytes_ = 0;
};

}  // namespace warptune

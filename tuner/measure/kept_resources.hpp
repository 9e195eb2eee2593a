#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/device/context.hpp"

namespace warptune {

/// What a worker keeps from one problem to the next.
class KeptResources {
 public:
  explicit KeptResources(DeviceContext& context)
      : context_(context), queue_(context.make_queue()) {}

  [[nodiscard]] DeviceContext& context() const { return context_; }
  /// All is timed on this one. On an H100, each launch of a sample takes 0.18 microseconds longer
  /// on a worker's later streams, so a queue for each problem would skew all but the first.
  [[nodiscard]] DeviceQueue& queue() const { return *queue_; }
  /// A kernel with variables is loaded afresh each time, since they may be large, and no candidate
  /// may meet what another has left in them.
  std::shared_ptr<DeviceKernel> load(const Binary& binary);

 private:
  DeviceContext& context_;
  std::unique_ptr<DeviceQueue> queue_;
  std::map<std::string, std::shared_ptr<DeviceKernel>> kernels_;
  std::size_t bytes_ = 0;
};

}  // namespace warptune

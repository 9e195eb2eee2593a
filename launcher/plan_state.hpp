#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "launcher/access.hpp"
#include "launcher/catalog.hpp"

namespace warptune::detail {

struct StepState {
  std::shared_ptr<DeviceState> device;
  std::shared_ptr<DeviceKernel> kernel;
  LaunchShape shape;
  /// Of all the loop's kernels.
  std::vector<std::shared_ptr<const SourceSet>> sources;

  std::mutex mutex;
  struct Table {
    std::shared_ptr<MemoryState> memory;
    bool is_parameter;
  };
  std::map<std::string, Table> constants;
  std::vector<RawArgument> raw;
};

class PlanState {
 public:
  /// Loads a kernel on a device. The launcher's reads the cache; the tuner's has the binaries.
  using Loader = std::function<std::shared_ptr<DeviceKernel>(const std::shared_ptr<DeviceContext>&,
                                                             const KernelSpec&)>;

  PlanState(Device device, Catalog::Chosen chosen, Loader loader);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Choice& choice() const { return choice_; }
  std::shared_ptr<StepState> step(std::string_view name);
  [[nodiscard]] std::shared_ptr<PlanState> on(Device other) const;

 private:
  Device device_;
  Catalog::Chosen chosen_;
  Choice choice_;
  Loader loader_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<StepState>, std::less<>> steps_;
};

}  // namespace warptune::detail

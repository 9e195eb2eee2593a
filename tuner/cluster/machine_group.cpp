#include <algorithm>

#include "core/backends/discovery.hpp"
#include "tuner/cluster/groups.hpp"
#include "tuner/cluster/shared_search.hpp"

namespace warptune {
namespace {

// A host loop that runs on several devices would meet the other devices' candidates there.
bool spreads_over_devices(const Space& space) {
  const auto counts_devices = [](const Expression& values) {
    return std::ranges::count(values.names_used(), "device.count", &ScopeName::name) > 0;
  };
  return space.driver && std::ranges::any_of(space.parameters, [&](const Variable& parameter) {
           return std::ranges::any_of(parameter.values, counts_devices);
         });
}

// Unlike devices take turns, because they may be one GPU under two back ends, or the CPU on which
// the other's compilers run.
class MachineGroup final : public DeviceGroup {
 public:
  [[nodiscard]] std::vector<DeviceInfo> devices_for(const Space& space,
                                                    const DeviceInfo& /*chosen*/) const override {
    std::vector<DeviceInfo> leaders;
    for (const Backend backend : all_backends) {
      if (std::ranges::count(space.backends, backend) == 0) continue;
      for (const DeviceInfo& device : list_devices(backend).devices) {
        if (std::ranges::count(leaders, device.identity(), &DeviceInfo::identity) == 0)
          leaders.push_back(device);
      }
    }
    return leaders;
  }

  TuningOutcome tune(const TuningJob& job, const CacheLayout& cache, const TuningOptions& given,
                     TuningObserver& observer) override {
    const DeviceInfo& leader = job.instance.device();
    std::vector<DeviceInfo> others = list_devices(leader.backend).devices;
    std::erase_if(others, [&](const DeviceInfo& device) {
      return device.index == leader.index || device.identity() != leader.identity() ||
             device.driver_version != leader.driver_version;
    });
    if (others.empty() || spreads_over_devices(job.instance.space()))
      return DeviceGroup::tune(job, cache, given, observer);
    TuningOptions options = given;
    options.workers.sharers = others.size() + 1;
    LocalPeers peers;
    for (const DeviceInfo& device : others)
      peers.add(device.selector(), evaluator_for(job, device, cache, options.workers));
    return tune_with(&peers, job, cache, options, observer);
  }
};

}  // namespace

std::unique_ptr<DeviceGroup> make_machine_group() {
  return std::make_unique<MachineGroup>();
}

}  // namespace warptune

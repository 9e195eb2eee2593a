#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// A finished run, as it is printed.
struct RunReport {
  /// One object on one line.
  std::string json;
  std::string text;
  /// Why the run failed. Empty where it did not.
  std::string error;
};

/// The devices that work on one `tune` command. This class itself serves a single device, and
/// cluster/ has those of several.
class DeviceGroup {
 public:
  virtual ~DeviceGroup() = default;

  /// One device for each search of the space. `chosen` is the one that was named, or the best.
  [[nodiscard]] virtual std::vector<DeviceInfo> devices_for(const Space& /*space*/,
                                                            const DeviceInfo& chosen) const {
    return {chosen};
  }

  /// For a job whose device identity is given: the same on this process's device of that identity.
  [[nodiscard]] Instance on_own_device(const Instance& instance) const {
    for (const DeviceInfo& device : devices_for(instance.space(), instance.device())) {
      if (device.identity() == instance.device().identity()) return instance.on(device);
    }
    return instance;
  }

  /// The jobs of `plan` that this process is to tune. One that only helps another does all its
  /// work here, and has none.
  virtual std::vector<TuningJob> take_jobs(const std::function<std::vector<TuningJob>()>& plan,
                                           const CacheLayout& /*cache*/,
                                           const WorkerOptions& /*workers*/) {
    return plan();
  }

  /// Call it for those jobs in their order.
  virtual TuningOutcome tune(const TuningJob& job, const CacheLayout& cache,
                             const TuningOptions& options, TuningObserver& observer) {
    return warptune::tune(job, cache, options, observer);
  }

  /// Whether this is the one process that prints results.
  [[nodiscard]] virtual bool prints_results() const { return true; }
  /// Ends the work. The process that prints gets the `unprinted` reports of all others.
  virtual std::vector<RunReport> finish(const std::vector<RunReport>& unprinted) {
    return unprinted;
  }
};

}  // namespace warptune

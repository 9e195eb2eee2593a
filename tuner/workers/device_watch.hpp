#pragma once

#include <set>

#include "core/device/device_info.hpp"
#include "core/support/clock.hpp"
#include "core/support/files.hpp"
#include "tuner/base/evaluator.hpp"
#include "tuner/measure/nvml.hpp"
#include "tuner/workers/worker_options.hpp"

namespace warptune {

/// Warns, once for each cause, when a device is busy or throttled. What it cannot find out it
/// passes over, since tuning works without it.
class DeviceWatch {
 public:
  /// Make it before the first worker opens the device. Other tuners see it while it lives.
  DeviceWatch(const DeviceInfo& device, std::optional<GpuMonitor> monitor, Warn warn,
              const WorkerOptions& workers = {});

  /// Both of these, but the second once a second at most.
  void look();
  void look_for_tuners();
  void ask_monitor();
  /// The mark for a time that was taken just now.
  Disturbance throttling();

 private:
  void read_throttle();
  void warn_once(const std::string& condition);

  DeviceInfo device_;
  std::optional<GpuMonitor> monitor_;
  Warn warn_;
  /// The contexts that are no sign of other work, besides the workers'.
  unsigned harmless_contexts_;
  FileDescriptor claim_;
  Stopwatch since_asked_;
  Stopwatch since_throttle_read_;
  GpuMonitor::Throttle throttle_ = GpuMonitor::Throttle::none;
  bool was_crowded_ = false;
  std::set<std::string> warned_;
};

}  // namespace warptune

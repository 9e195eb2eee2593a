#include "tuner/workers/device_watch.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <warptune/error.hpp>

#include "core/support/hash.hpp"

namespace warptune {
namespace {

constexpr std::string_view used_by_another_process = "busy: another process uses it";

// Each tuner holds a shared lock on one byte of /dev/null, which the device selects. All users of a
// machine can open that file, nothing is left behind, and a lock ends with its process.
struct flock claim_on(const DeviceInfo& device, short type) {
  const std::string name =
      device.uuid.empty() ? device.identity() + device.selector() : device.uuid;
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = std::stol(digest("warptune " + name).substr(0, 15), nullptr, 16);
  range.l_len = 1;
  return range;
}

}  // namespace

DeviceWatch::DeviceWatch(const DeviceInfo& device, std::optional<GpuMonitor> monitor, Warn warn,
                         const WorkerOptions& workers)
    : device_(device),
      monitor_(std::move(monitor)),
      warn_(std::move(warn)),
      harmless_contexts_(workers.serves_application ? 1 : 0),
      claim_(::open("/dev/null", O_RDONLY | O_CLOEXEC)) {
  struct flock shared = claim_on(device_, F_RDLCK);
  if (claim_ && ::fcntl(claim_.get(), F_OFD_SETLK, &shared) != 0) claim_ = FileDescriptor();
  look_for_tuners();
  // NVML's process ids are the host's, so in a container only their number can be used.
  const bool follows_a_run = workers.idle != nullptr && workers.idle->has_kept_any();
  if (monitor_ && !follows_a_run && monitor_->processes() > harmless_contexts_ && warned_.empty())
    warn_once(std::string(used_by_another_process));
  ask_monitor();
}

void DeviceWatch::look() {
  look_for_tuners();
  if (since_asked_.seconds() >= 1) ask_monitor();
}

void DeviceWatch::look_for_tuners() {
  if (!claim_) return;
  struct flock rival = claim_on(device_, F_WRLCK);
  if (::fcntl(claim_.get(), F_OFD_GETLK, &rival) == 0 && rival.l_type != F_UNLCK)
    warn_once("busy: another warptune is timing on it");
}

void DeviceWatch::ask_monitor() {
  since_asked_ = Stopwatch();
  if (!monitor_) return;
  // On CUDA this run has one context, but a killed worker's may linger for a moment. On OpenCL
  // the compilers have contexts too, so the number tells nothing once they run.
  const bool crowded =
      !device_.traits().compiles_in_driver && monitor_->processes() > 1 + harmless_contexts_;
  if (crowded && was_crowded_) warn_once(std::string(used_by_another_process));
  was_crowded_ = crowded;
  read_throttle();
}

void DeviceWatch::read_throttle() {
  using enum GpuMonitor::Throttle;
  since_throttle_read_ = Stopwatch();
  throttle_ = monitor_->throttle();
  if (throttle_ == power_limit) warn_once("throttled by its power limit");
  if (throttle_ == temperature) warn_once("throttled by its temperature");
  if (throttle_ == hardware) warn_once("throttled by a hardware slowdown");
}

Disturbance DeviceWatch::throttling() {
  // The finals take hundreds of samples a second, and should not wait for NVML after each.
  if (monitor_ && since_throttle_read_.seconds() >= 0.05) read_throttle();
  if (throttle_ == GpuMonitor::Throttle::none) return Disturbance::none;
  return throttle_ == GpuMonitor::Throttle::power_limit ? Disturbance::power_limit
                                                        : Disturbance::slowdown;
}

void DeviceWatch::warn_once(const std::string& condition) {
  if (!warned_.insert(condition).second) return;
  warn_(fmt::format("{} is {}, so times may be too long", device_.selector(), condition));
}

}  // namespace warptune

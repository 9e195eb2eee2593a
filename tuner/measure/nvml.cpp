#include "tuner/measure/nvml.hpp"

#include <warptune/error.hpp>

namespace warptune {
namespace {

// From nvml.h, which only some installations of the toolkit have.
constexpr int nvml_success = 0;
constexpr int nvml_insufficient_size = 7;
constexpr unsigned long long power_cap = 0x04;
constexpr unsigned long long hardware_slowdown = 0x08;
constexpr unsigned long long thermal_slowdown = 0x20 | 0x40;
constexpr unsigned long long power_brake = 0x80;

}  // namespace

GpuMonitor::GpuMonitor(const std::string& uuid, const std::string& library)
    : library_("NVML", {library}) {
  int (*start)() = nullptr;
  int (*stop)() = nullptr;
  int (*find_device)(const char*, void**) = nullptr;
  library_.require(start, "nvmlInit_v2");
  library_.require(stop, "nvmlShutdown");
  library_.require(find_device, "nvmlDeviceGetHandleByUUID");
  library_.find(read_energy_, "nvmlDeviceGetTotalEnergyConsumption");
  library_.find(list_processes_, "nvmlDeviceGetComputeRunningProcesses_v3");
  library_.find(read_throttling_, "nvmlDeviceGetCurrentClocksEventReasons");
  if (read_throttling_ == nullptr)
    library_.find(read_throttling_, "nvmlDeviceGetCurrentClocksThrottleReasons");

  if (start() != nvml_success) throw Error("NVML cannot start");
  session_ = {nullptr, [stop](void*) { stop(); }};
  if (find_device(("GPU-" + uuid).c_str(), &device_) != nvml_success &&
      find_device(("MIG-" + uuid).c_str(), &device_) != nvml_success) {
    throw Error("NVML does not know the GPU " + uuid);
  }
}

std::optional<unsigned> GpuMonitor::processes() const {
  if (list_processes_ == nullptr) return std::nullopt;
  // Given no room for the list, it tells the number.
  unsigned count = 0;
  const int status = list_processes_(device_, &count, nullptr);
  return status == nvml_success || status == nvml_insufficient_size ? std::optional(count)
                                                                    : std::nullopt;
}

GpuMonitor::Throttle GpuMonitor::throttle() const {
  unsigned long long reasons = 0;
  if (read_throttling_ == nullptr || read_throttling_(device_, &reasons) != nvml_success)
    return Throttle::none;
  if ((reasons & thermal_slowdown) != 0) return Throttle::temperature;
  if ((reasons & (power_brake | hardware_slowdown)) != 0) return Throttle::hardware;
  return (reasons & power_cap) != 0 ? Throttle::power_limit : Throttle::none;
}

std::optional<double> GpuMonitor::joules() const {
  unsigned long long millijoules = 0;
  if (read_energy_ == nullptr || read_energy_(device_, &millijoules) != nvml_success)
    return std::nullopt;
  return static_cast<double>(millijoules) / 1e3;
}

std::optional<GpuMonitor> monitor_of(const DeviceInfo& device) {
  if (device.compute_capability == 0 || device.uuid.empty()) return std::nullopt;
  try {
    // NVML is slow to start, and stops with its last user. This one outlasts every problem's run.
    static const GpuMonitor first(device.uuid);
    return GpuMonitor(device.uuid);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace warptune

#pragma once

#include <optional>
#include <string>

#include "core/device/device_info.hpp"
#include "core/support/shared_library.hpp"

namespace warptune {

/// What NVIDIA's management library says of one GPU. It only reads.
class GpuMonitor {
 public:
  /// Throws Error where there is no such library, or it does not know the GPU.
  explicit GpuMonitor(const std::string& uuid, const std::string& library = "libnvidia-ml.so.1");

  /// Those with a context on the GPU. Nothing where the library may not tell.
  [[nodiscard]] std::optional<unsigned> processes() const;
  /// What holds its clocks down.
  enum class Throttle : std::uint8_t { none, power_limit, temperature, hardware };
  [[nodiscard]] Throttle throttle() const;
  /// A counter of the whole board's energy, which moves in steps. Nothing where the GPU has none.
  [[nodiscard]] std::optional<double> joules() const;

 private:
  SharedLibrary library_;
  std::shared_ptr<void> session_;
  void* device_ = nullptr;
  int (*list_processes_)(void* device, unsigned* count, void* list) = nullptr;
  int (*read_throttling_)(void* device, unsigned long long* reasons) = nullptr;
  int (*read_energy_)(void* device, unsigned long long* millijoules) = nullptr;
};

/// Nothing for another maker's device, or without NVML.
std::optional<GpuMonitor> monitor_of(const DeviceInfo& device);

}  // namespace warptune

#include "core/backends/discovery.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/cuda/cuda_backend.hpp"
#include "core/opencl/opencl_backend.hpp"
#include "core/support/files.hpp"
#include "core/support/shared_library.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

const DeviceInfo& best_of(const std::vector<DeviceInfo>& devices) {
  return *std::ranges::max_element(devices, {}, [](const DeviceInfo& device) {
    return std::pair(!device.is_cpu, device.sm_count);
  });
}

// A container may be given the GPU without the driver's library.
bool has_nvidia_driver() {
  try {
    const SharedLibrary driver("the NVIDIA driver", {"libcuda.so.1"});
    return true;
  } catch (const Error&) {
    std::error_code absent;
    return fs::exists("/dev/nvidiactl", absent);
  }
}

DeviceInfo best_device(const std::vector<Backend>& usable) {
  std::vector<std::string> reasons;
  for (const Backend backend : all_backends) {
    if (std::ranges::find(usable, backend) == usable.end()) continue;
    const DeviceList found = list_devices(backend);
    if (found.devices.empty()) {
      reasons.push_back(fmt::format("no {} device ({})", name_of(backend), found.why_none));
      continue;
    }
    DeviceInfo best = best_of(found.devices);
    // CUDA is tried first, so it is the one that failed.
    if (!reasons.empty() && has_nvidia_driver()) {
      best.why_not_cuda =
          fmt::format("using {} ({}): an NVIDIA driver is installed, but there is {}",
                      best.selector(), best.name, reasons[0]);
    }
    return best;
  }
  throw Error("there is " + join(reasons, " and "));
}

}  // namespace

const BackendTraits& traits_of(Backend backend) {
  static constexpr std::array table{&cuda::traits, &opencl::traits};
  return *table.at(static_cast<std::size_t>(backend));
}

DeviceList list_devices(Backend backend) {
  try {
    DeviceList found{traits_of(backend).list_devices(), {}};
    if (found.devices.empty()) found.why_none = "the driver lists none";
    for (DeviceInfo& device : found.devices) {
      device.count = std::ranges::count(found.devices, device.identity(), &DeviceInfo::identity);
    }
    return found;
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

DeviceInfo find_device(std::string_view selector, const std::vector<Backend>& usable) {
  if (selector.empty()) return best_device(usable);

  std::string cause;
  if (const auto backend = backend_named(selector.substr(0, selector.find_first_of(":-")))) {
    const DeviceList found = list_devices(*backend);
    if (found.devices.empty()) cause = ": " + found.why_none;
    if (!found.devices.empty() && selector == name_of(*backend)) return best_of(found.devices);
    for (const DeviceInfo& device : found.devices) {
      if (selector == device.selector() || selector == device.identity()) return device;
    }
  }
  std::vector<std::string> present;
  for (const Backend backend : all_backends) {
    for (const DeviceInfo& device : list_devices(backend).devices) {
      present.push_back(fmt::format("{} ({})", device.selector(), device.name));
    }
  }
  throw InputError(fmt::format("there is no device '{}'{}. This machine has: {}.", selector, cause,
                               present.empty() ? "none" : join(present, ", ")));
}

DeviceInfo stand_in_device(Backend backend) {
  DeviceInfo device;
  device.backend = backend;
  device.name = "a stand-in with the limits of an H100";
  device.architecture = "sm_90";
  device.compute_capability = 90;
  device.sm_count = 132;
  device.warp_size = 32;
  device.max_threads_per_block = 1024;
  device.max_threads_per_sm = 2048;
  device.max_shared_bytes = 227 << 10;
  device.registers_per_block = device.constant_bytes = 65536;
  device.l2_bytes = 50 << 20;
  device.memory_bytes = device.max_buffer_bytes = std::uint64_t{79} << 30;
  device.max_block = {1024, 1024, 64};
  device.max_grid = {INT32_MAX, 65535, 65535};
  return device;
}

std::shared_ptr<DeviceContext> open_device(const DeviceInfo& device) {
  return device.traits().open_device(device);
}

}  // namespace warptune

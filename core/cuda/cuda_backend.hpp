#pragma once

#include <memory>
#include <vector>

#include "core/device/compiler.hpp"
#include "core/device/context.hpp"

namespace warptune::cuda {

// Each throws Error where the driver or NVRTC is missing, or the build left CUDA out.
std::vector<DeviceInfo> list_devices();
std::shared_ptr<DeviceContext> open_device(const DeviceInfo& device);
std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device, CompilerHost host);
/// On the application's CUcontext. A primary context is retained; any other is only borrowed.
std::shared_ptr<DeviceContext> adopt_context(void* handle);

/// A warning, where the device's driver cannot load what its NVRTC makes.
std::optional<std::string> why_nvrtc_is_too_new(const DeviceInfo& device);

/// The calling thread's CUcontext, or null. It never starts the driver.
void* current_context();

inline constexpr BackendTraits traits{.name = "cuda",
                                      .compiles_to_ptx = true,
                                      .has_addresses = true,
                                      .has_module_variables = true,
                                      .has_launch_attributes = true,
                                      .has_default_stream = true,
                                      .reports_l2_size = true,
                                      .list_devices = list_devices,
                                      .open_device = open_device,
                                      .make_compiler = make_compiler};

}  // namespace warptune::cuda

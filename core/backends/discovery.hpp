#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/device/context.hpp"

namespace warptune {

struct DeviceList {
  std::vector<DeviceInfo> devices;
  /// Set where `devices` is empty.
  std::string why_none;
};

DeviceList list_devices(Backend backend);

/// The device that `selector` names: "cuda:1", "opencl" for the best of a back end, an identity,
/// or "" for the best among `usable`: CUDA before OpenCL, then GPUs, then most multiprocessors.
/// Throws InputError for a selector that names nothing, and Error where no device would do.
DeviceInfo find_device(std::string_view selector, const std::vector<Backend>& usable = {
                                                      all_backends.begin(), all_backends.end()});

std::shared_ptr<DeviceContext> open_device(const DeviceInfo& device);

/// A description with an H100's limits, for checking a space on a machine that cannot run it.
DeviceInfo stand_in_device(Backend backend);

}  // namespace warptune

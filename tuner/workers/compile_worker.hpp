#pragma once

#include "core/device/device_info.hpp"
#include "tuner/workers/channel.hpp"

namespace warptune {

/// Compiles a CompilePool's jobs until the channel closes. A job has one request or a batch of
/// them. The worker sends "started" before each step that the time limit applies to, and a reply
/// with its "index" for each request that has a result. A batch ends with its "outcome".
void serve_compiles(Channel& channel, const DeviceInfo& device);

}  // namespace warptune

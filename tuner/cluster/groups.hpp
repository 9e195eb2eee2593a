#pragma once

#include "tuner/run/device_group.hpp"

namespace warptune {

/// Every device of this machine: like ones share a search, and unlike ones take turns.
std::unique_ptr<DeviceGroup> make_machine_group();

/// The ranks of an MPI job. With `fixed_device` each uses the chosen device, and otherwise the
/// ranks of a node are dealt over its devices. Throws Error where there is no MPI.
std::unique_ptr<DeviceGroup> make_rank_group(bool fixed_device);

}  // namespace warptune

#pragma once

// The names `occupancy.*`, whose values only a loaded kernel can give. Until then their slots hold
// 0, and whatever uses them must not be evaluated.

#include <span>

#include "core/space/instance.hpp"

namespace warptune {

class DeviceKernel;

/// A `refusal` that is not empty says why they cannot be used in this scope.
void add_occupancy_names(Scope& scope, const Space& space, const std::string& refusal);

/// Where the space first uses the occupancy. Throws InputError where it cannot be served.
std::optional<Location> check_occupancy_use(const Space& space);

bool uses_occupancy(const Expression& expression);
/// False while it waits for the occupancy.
bool can_evaluate(const Expression& expression, const Bindings& bindings);
bool can_evaluate(std::span<const Expression> expressions, const Bindings& bindings);

/// Adds the kernel's occupancy to `bindings`, where the grid or an argument uses it, and gives the
/// whole launch. Throws LaunchRefused where no block fits, or the device cannot run the grid.
LaunchShape launch_of_loaded(const Instance& instance, const LaunchSpec& launch,
                             DeviceKernel& kernel, Bindings& bindings);

}  // namespace warptune

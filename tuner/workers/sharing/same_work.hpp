#pragma once

#include <string>

#include "core/device/binary.hpp"
#include "core/space/instance.hpp"

namespace warptune {

/// Equal for configurations that give the device the same code, launch and arguments, and are
/// checked alike. Not for a host loop, which may read any parameter.
std::string digest_of_work(const Instance& instance, const Settings& config, const Binary& binary);

}  // namespace warptune

#pragma once

#include <map>
#include <string>

#include "core/space/space.hpp"

namespace warptune {

/// Tells whether a stored result still applies. A digest of the space's file would not do: it would
/// miss an edited header, and retire hours of results for a comment or one more value. So a
/// fingerprint has named parts, each of what it means and not how it is spelled, and a difference
/// can be put into words. The parts are cache format. Changing one retires every stored result, so
/// a new key must add nothing for a space that does not use it.
using Fingerprint = std::map<std::string, std::string>;

std::string digest_of(const Fingerprint& fingerprint);

/// What decides whether a stored winner may run: the sources, and how the space compiles and
/// launches them. Value lists, defaults and constraints are left out.
Fingerprint kernel_fingerprint(const Space& space);

/// The conditions of a measurement that are known without a compiler or an input file.
Fingerprint stated_conditions(const Space& space, const DeviceInfo& device);

/// Such as "source scale.cu changed; compiler changed from NVRTC 12.8 to NVRTC 13.0".
/// Empty where the two agree.
std::string describe_changes(const Fingerprint& stored, const Fingerprint& current);

/// The name of the objective. Empty where that is the time.
std::string objective_in(const Fingerprint& conditions);

}  // namespace warptune

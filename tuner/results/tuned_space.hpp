#pragma once

#include <memory>
#include <string>

#include "cache/run_identity.hpp"

namespace warptune {

/// `space`, or where that is null the file that the run tuned. Throws InputError, naming `what` was
/// tuned, where its kernel has changed since.
std::shared_ptr<const Space> tuned_space(const RunIdentity& run, std::shared_ptr<const Space> space,
                                         const std::string& what);

}  // namespace warptune

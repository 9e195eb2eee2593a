#pragma once

#include <span>
#include <string>

#include "cache/dispatcher.hpp"

namespace warptune {

/// A namespace of the header of winners, for the dispatchers of one space: newest first within each
/// device. `space` may be null, for the file that was tuned. Throws InputError.
std::string dispatcher_namespace(const std::string& name,
                                 std::span<const Dispatcher* const> dispatchers,
                                 std::shared_ptr<const Space> space);

}  // namespace warptune

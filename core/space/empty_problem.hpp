#pragma once

#include "core/space/instance.hpp"

namespace warptune {

/// Whether a launch rightly does nothing, as at a size of 0. That the default's grid is empty does
/// not show it, since its tile may only be unsuited to this problem.
bool has_no_work(const Instance& instance);

}  // namespace warptune

#pragma once

#include <string>

namespace warptune {

/// ". The worst error is ...", with each tolerance that would let it pass. `rms` is that of the
/// expected values, or 0 to leave `rms_tol` out. Empty for an error that no tolerance allows.
std::string describe_worst_error(double error, double relative_error, double rms);

}  // namespace warptune

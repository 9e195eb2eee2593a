#pragma once

// What can be done about a compilation that NVRTC refused.

#include <string>
#include <string_view>

#include "core/cuda/nvrtc_choice.hpp"

namespace warptune::cuda {

/// Declarations of the types that `log` misses and nvcc would have had, such as uint and
/// CUtensorMap. They cannot be given unasked, since a source may have its own. Those in
/// `declared` are left out.
std::string declarations_missed_in(std::string_view log, std::string_view declared);

/// The log without the assembler's report, and with advice at its end.
std::string explain_failure(std::string_view log, const NvrtcInstallation& nvrtc);

}  // namespace warptune::cuda

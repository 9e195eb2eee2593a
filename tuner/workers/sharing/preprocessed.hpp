#pragma once

#include <string>
#include <vector>

#include "core/device/compiler.hpp"
#include "core/space/instance.hpp"

namespace warptune {

/// What a space knows of macros that its kernel's text does not show.
struct MacroFacts {
  /// They count even where no code mentions them.
  std::vector<std::string> always_used;
  /// The flags of text values: undefined, unless the request defines them.
  std::vector<std::string> flags;
};

MacroFacts macro_facts(const Instance& instance);

/// Equal for requests that are the same after preprocessing, whatever their register caps. NVRTC
/// and OpenCL have no step for that alone, so this follows the conditions that the request's own
/// macros decide, and leaves out what no remaining code uses. Whatever is in doubt stays in. The
/// compiler always gets the request as it is.
std::string preprocessed_digest(const CompileRequest& request, const MacroFacts& facts);

}  // namespace warptune

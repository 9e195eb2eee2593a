#pragma once

#include "core/cuda/ptxas.hpp"
#include "core/device/compiler.hpp"

namespace warptune::cuda {

/// As nvcc spells it.
constexpr const char* override_bounds_option = "-Xptxas=--override-directive-values";

/// ptxas ignores the cap under __launch_bounds__ unless told otherwise. It is told only when the
/// cap was passed: an override would also let a loose cap undo tight bounds.
template <typename Compile>
Compilation within_cap(std::uint64_t cap, const Compile& compile) {
  Compilation result = compile(Bounds::hold);
  if (cap == 0 || !result.binary || result.binary->resources.registers <= cap) return result;
  Compilation capped = compile(Bounds::yield);
  if (!capped.binary) return result;
  capped.binary->added_options.emplace_back(override_bounds_option);
  return capped;
}

}  // namespace warptune::cuda

#pragma once

#include <string>
#include <vector>

namespace warptune::cuda {

/// A space's options, which are often copied from an nvcc command, as NVRTC takes them.
struct NvrtcOptions {
  explicit NvrtcOptions(const std::vector<std::string>& items);

  /// Whether none of the words reaches the assembler.
  [[nodiscard]] bool are_for_front_end() const;

  /// Without the target, and without what concerns only nvcc, the host compiler or the linker.
  std::vector<std::string> words;
  /// Such as "sm_90a". Empty where the options name none.
  std::string target;
};

}  // namespace warptune::cuda

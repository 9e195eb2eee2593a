#pragma once

#include <vector>

#include "core/cuda/nvrtc_library.hpp"

namespace warptune::cuda {

/// An NVRTC, and what else of its own release the machine has.
struct NvrtcInstallation {
  Nvrtc api;
  std::vector<Toolkit> toolkits;
  /// Empty where no toolkit has headers.
  std::vector<fs::path> include_folders;
};

/// The one that the user set, or else the most preferred that suits the GPU and its driver, or else
/// one that suits the GPU. Throws Error, which says what is wrong with each that was found.
NvrtcInstallation choose_nvrtc(const DeviceInfo& device);

}  // namespace warptune::cuda

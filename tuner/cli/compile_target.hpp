#pragma once

#include "cache/layout.hpp"

namespace warptune::cli {

/// The device that --device or --arch describes. It need not be on this machine. With neither, it
/// is the one that tuning would take here or, for a CUDA space without a GPU, one of sm_90.
DeviceInfo device_to_compile_for(const Space& space, const CacheLayout& cache,
                                 const std::string& device, const std::string& architecture);

}  // namespace warptune::cli

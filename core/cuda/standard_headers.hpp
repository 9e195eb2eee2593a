#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/cuda/toolkit.hpp"

namespace warptune::cuda {

/// Names and texts.
using Headers = std::vector<std::pair<std::string, std::string>>;

/// The headers that ordinary .cu files include and this release of NVRTC lacks.
Headers standard_headers(Release release);

/// The one among them that stands for what nvcc includes unasked.
constexpr std::string_view implicit_header = "warptune_implicit.h";

/// Name and declaration of the types that nvcc gets from the C library and from <cuda.h>.
const Headers& implicit_types();

}  // namespace warptune::cuda

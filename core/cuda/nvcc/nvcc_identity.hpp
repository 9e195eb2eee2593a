#pragma once

#include "core/device/compiler.hpp"
#include "core/support/files.hpp"

namespace warptune::cuda {

/// "nvcc 13.0.88 with g++ 12.2.0 and headers 3f...": the last is a digest of every file that nvcc
/// reads for the request besides the request's own. Throws Error where nvcc does not work with the
/// request's options.
std::string nvcc_identity(const fs::path& program, const CompileRequest& request);

}  // namespace warptune::cuda

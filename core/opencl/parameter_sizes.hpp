#pragma once

#include "core/device/compiler.hpp"
#include "core/opencl/objects.hpp"

namespace warptune::opencl {

/// The bytes of each of the kernel's parameters, or 0 where they are not known. `program` must have
/// been built from the request's source with `options`, since a binary need not tell its types.
std::vector<std::size_t> parameter_sizes(const Context& context, const Program& program,
                                         const CompileRequest& request, const std::string& options);

}  // namespace warptune::opencl

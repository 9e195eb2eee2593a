#pragma once

// What a kernel's parameters are. `program` must have been built from source, since a binary need
// not tell their types or address spaces.

#include "core/device/compiler.hpp"
#include "core/opencl/objects.hpp"

namespace warptune::opencl {

/// The bytes of each of the kernel's parameters, or 0 where they are not known. `options` are those
/// that `program` was built with.
std::vector<std::size_t> parameter_sizes(const Context& context, const Program& program,
                                         const CompileRequest& request, const std::string& options);

/// The places of the __local parameters. Unset where the runtime does not tell.
std::optional<std::vector<std::size_t>> local_parameters(const Program& program,
                                                         const std::string& function);

}  // namespace warptune::opencl

#pragma once

#include <set>
#include <string>
#include <vector>

#include "core/program/assemble.hpp"
#include "core/space/instance.hpp"

namespace warptune {

using Words = std::set<std::string, std::less<>>;

/// The macro that is 1 while a variable has this text as its value.
std::string flag_for(const std::string& name, const std::string& text);

/// Throws InputError where the space names a compiler that there is not, or not for this device.
CudaCompiler compiler_for(const KernelSpec& kernel, const Bindings& bindings,
                          const DeviceInfo& device);

/// All that sets one configuration's build apart from that of the sources as they stand.
struct BuildSettings {
  Macros macros;
  std::vector<Replacement> replacements;
  /// With the values of its template arguments.
  std::string function;
  std::vector<std::string> options;
  std::uint64_t max_registers = 0;
  CudaCompiler compiler = CudaCompiler::nvrtc;

  bool operator==(const BuildSettings&) const = default;
};

BuildSettings build_settings(const Instance& instance, const KernelSpec& kernel,
                             const Settings& config);

/// What to compile for one configuration. Only macros that the kernel mentions are defined, so
/// configurations that differ in others give equal requests.
CompileRequest translate(const Instance& instance, const KernelSpec& kernel,
                         const Settings& config);

}  // namespace warptune

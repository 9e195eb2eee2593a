#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace warptune {

class Compiler;
class DeviceContext;
struct DeviceInfo;
enum class CompilerHost : std::uint8_t;

enum class Backend : std::uint8_t { cuda, opencl };

// No vector: an application's static Kernel may be constructed before one would be.
inline constexpr std::array all_backends{Backend::cuda, Backend::opencl};

/// What a back end can do, and the way into it. Other code asks this, and not for its name.
struct BackendTraits {
  std::string_view name;
  /// It compiles CUDA C++ through PTX to cubins. So it has targets, toolkit headers and nvcc.
  bool compiles_to_ptx = false;
  /// Its compiler is a part of the driver: it holds a context, and its binaries fit one model.
  bool compiles_in_driver = false;
  /// Memory is an address, which a struct or a table may hold and a texture or a map may describe.
  bool has_addresses = false;
  /// A kernel's constant memory is a variable of its module, and no parameter.
  bool has_module_variables = false;
  /// Clusters and cooperative launches.
  bool has_launch_attributes = false;
  /// Null is a stream.
  bool has_default_stream = false;
  bool reports_l2_size = false;

  std::vector<DeviceInfo> (*list_devices)();
  std::shared_ptr<DeviceContext> (*open_device)(const DeviceInfo&);
  std::unique_ptr<Compiler> (*make_compiler)(const DeviceInfo&, CompilerHost);
};

/// core/backends has the table.
const BackendTraits& traits_of(Backend backend);

}  // namespace warptune

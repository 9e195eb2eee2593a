#include "tuner/cli/compile_target.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/backends/discovery.hpp"
#include "core/support/text.hpp"
#include "tuner/cli/common.hpp"

namespace warptune::cli {
namespace {

std::uint64_t capability_in(const std::string& architecture) {
  std::string_view number = architecture;
  if (number.starts_with("sm_")) number.remove_prefix(3);
  if (number.ends_with('a') || number.ends_with('f')) number.remove_suffix(1);
  if (number.size() < 2 || number.size() > 3 || !std::ranges::all_of(number, is_digit))
    throw InputError(
        fmt::format("--arch takes an architecture such as sm_90, not '{}'", architecture));
  return std::stoul(std::string(number));
}

// The limits are those of the CUDA Programming Guide's table of compute capabilities.
DeviceInfo stand_in_for(std::uint64_t capability) {
  DeviceInfo device = stand_in_device(Backend::cuda);
  const bool is_consumer = capability == 86 || capability == 89 || capability / 10 == 12;
  device.compute_capability = capability;
  device.architecture = fmt::format("sm_{}", capability);
  device.name = "a stand-in for " + device.architecture;
  if (capability < 90) device.max_shared_bytes = (capability >= 80 ? 163 : 96) << 10;
  if (capability < 70) device.max_shared_bytes = 48 << 10;
  if (capability == 75) device.max_shared_bytes = 64 << 10;
  if (is_consumer) device.max_shared_bytes = 99 << 10;
  if (is_consumer || capability == 87) device.max_threads_per_sm = 1536;
  if (capability == 75) device.max_threads_per_sm = 1024;
  return device;
}

void warn_of_guessed_fields(const Space& space) {
  for (const char* field : {"name", "count", "sm_count", "l2_bytes", "memory_bytes"}) {
    if (!contains(space.document->text, fmt::format("device.{}", field))) continue;
    warn(fmt::format(
        "the space uses device.{}, which an architecture does not tell, so that of an H100 is "
        "taken. --device names a GPU that the cache knows.",
        field));
  }
}

DeviceInfo device_of_architecture(const Space& space, const CacheLayout& cache,
                                  std::uint64_t capability) {
  for (const DeviceInfo& present : list_devices(Backend::cuda).devices) {
    if (present.compute_capability == capability) return present;
  }
  for (const std::string& identity : cache.devices()) {
    if (!identity.starts_with("cuda-") || !contains(identity, fmt::format("-sm_{}-", capability)))
      continue;
    if (const auto known = cached_device(cache, identity)) return *known;
  }
  warn_of_guessed_fields(space);
  return stand_in_for(capability);
}

}  // namespace

DeviceInfo device_to_compile_for(const Space& space, const CacheLayout& cache,
                                 const std::string& device, const std::string& architecture) {
  if (!device.empty() && !architecture.empty())
    throw InputError("--arch and --device both say what to compile for. Give one.");
  if (const auto known = cached_device(cache, device);
      known && !known->traits().compiles_in_driver) {
    require_backend(space, *known);
    return *known;
  }
  const bool lacks_gpu =
      (device == "cuda" || (device.empty() && space.backends == std::vector{Backend::cuda})) &&
      architecture.empty() && list_devices(Backend::cuda).devices.empty();
  if (architecture.empty() && !lacks_gpu) return device_for(device, space);
  if (std::ranges::count(space.backends, Backend::cuda) == 0) {
    throw InputError(space.document->name +
                     " is written for OpenCL, whose compiler is a part of the device. Name that "
                     "with --device.");
  }
  return device_of_architecture(space, cache, lacks_gpu ? 90 : capability_in(architecture));
}

}  // namespace warptune::cli

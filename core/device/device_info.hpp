#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/device/backend.hpp"
#include "core/expression/value.hpp"
#include "core/support/json.hpp"

namespace warptune {

std::string name_of(Backend backend);
std::optional<Backend> backend_named(std::string_view name);

using Dim3 = std::array<std::uint64_t, 3>;

/// What a space, a cache and a compiler need to know of a device. No driver is behind it.
struct DeviceInfo {
  Backend backend = Backend::cuda;
  /// Position among this machine's devices of the back end. No part of the identity.
  int index = 0;
  /// Tells one GPU from another of its model, under either back end. Empty where the driver gives
  /// none. No part of the identity, and never stored.
  std::string uuid;
  std::string name;
  /// "sm_90" on NVIDIA hardware, else "gpu" or "cpu".
  std::string architecture;
  std::string driver_version;
  /// A warning, set where this device was chosen because an installed NVIDIA driver cannot be used.
  /// Never stored.
  std::string why_not_cuda;
  bool is_cpu = false;
  /// 90 for sm_90; 0 on other makers' hardware.
  std::uint64_t compute_capability = 0;
  /// How many devices of this identity the machine has. No part of the identity either.
  std::uint64_t count = 1;
  std::uint64_t sm_count = 0;
  std::uint64_t warp_size = 0;
  std::uint64_t max_threads_per_block = 0;
  std::uint64_t max_threads_per_sm = 0;
  /// For one block, with the opt-in above 48 KiB.
  std::uint64_t max_shared_bytes = 0;
  std::uint64_t registers_per_block = 0;
  std::uint64_t constant_bytes = 0;
  std::uint64_t l2_bytes = 0;
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  Dim3 max_block{};
  Dim3 max_grid{};

  [[nodiscard]] const BackendTraits& traits() const { return traits_of(backend); }
  /// "cuda:0".
  [[nodiscard]] std::string selector() const;
  /// Back end, model, architecture and multiprocessor count, as a folder name.
  [[nodiscard]] std::string identity() const;
  [[nodiscard]] bool honours_register_cap() const { return compute_capability != 0; }
};

/// The sixteen bytes as NVIDIA's tools write them, without a prefix.
std::string format_uuid(const std::array<unsigned char, 16>& bytes);

/// What follows "device." in an expression, and the values in the same order.
const std::vector<std::string>& device_field_names();
std::vector<Value> device_field_values(const DeviceInfo& device);

/// Leaves the index out.
void to_json(Json& json, const DeviceInfo& device);
void from_json(const Json& json, DeviceInfo& device);

}  // namespace warptune

#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "launcher/arguments.hpp"

namespace warptune {

/// A kernel's tensor maps for one problem. Their layout follows the configuration, so the
/// application gives an address, and each launch encodes the map for it.
class TensorMaps {
 public:
  /// As many as the usual 4 KiB of parameters hold.
  using Storage = std::array<TensorMap, 32>;

  TensorMaps() = default;
  TensorMaps(const Space& space, const Signature& signature, const Bindings& bindings,
             const DeviceContext& context);

  [[nodiscard]] bool empty() const { return arguments_.empty() && members_.empty(); }
  [[nodiscard]] bool has_arguments() const { return !arguments_.empty(); }
  /// Points the frame at maps in `storage`, in place of the addresses. Allocates only to throw.
  void encode_arguments(std::span<const detail::Argument> given, Frame& frame,
                        Storage& storage) const;

  [[nodiscard]] bool has_members(std::size_t place) const;
  /// In the struct at this place of the frame, replaces each map that holds an address alone.
  void encode_members(std::size_t place, std::string& bytes) const;

 private:
  struct Map {
    const BufferSpec* buffer;
    /// In a Frame, and among the application's arguments.
    std::size_t place;
    std::size_t position;
    std::size_t offset;
    TensorMapLayout layout;
    bool is_tuned;
  };
  [[nodiscard]] TensorMap encode(const Map& map, MemoryHandle address) const;
  static void accept_own(const Map& map);

  const DeviceContext* context_ = nullptr;
  std::vector<Map> arguments_;
  std::vector<Map> members_;
};

}  // namespace warptune

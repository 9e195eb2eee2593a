#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tuner/measure/guarded_buffer.hpp"

namespace warptune {

/// The allocations of one of the space's buffers, and what leads a kernel to them: an address, a
/// table of addresses, a texture object or a tensor map.
class BufferGroup {
 public:
  /// `first_number` counts the allocations of the groups before this one.
  BufferGroup(const DeviceResources& resources, const BufferSpec& spec, std::size_t first_number);

  [[nodiscard]] std::span<GuardedBuffer> buffers() { return buffers_; }
  [[nodiscard]] std::span<const GuardedBuffer> buffers() const { return buffers_; }

  /// The bytes of a field that refers to this. The buffers must be sized and reset.
  std::string refer(const Field& field, const Bindings& bindings);
  /// Whether the kernel has left the table of addresses as it was, where there is one.
  [[nodiscard]] bool table_intact() const;

 private:
  [[nodiscard]] std::string addresses() const;
  std::uint64_t texture(const TextureSpec& spec, const Bindings& bindings);
  MemoryHandle table();

  DeviceResources resources_;
  const BufferSpec& spec_;
  std::vector<GuardedBuffer> buffers_;
  std::unique_ptr<DeviceMemory> table_;
  std::unique_ptr<DeviceTexture> texture_;
};

}  // namespace warptune

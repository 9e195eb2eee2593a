#pragma once

// CUDA's texture objects and tensor maps, described without CUDA's headers.

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "core/device/scalar_type.hpp"

namespace warptune {

struct TextureLayout {
  enum class Memory : std::uint8_t { array, linear, pitched };
  /// In CUDA's order.
  enum class AddressMode : std::uint8_t { wrap, clamp, mirror, border };

  ScalarType type = ScalarType::float32;
  std::size_t channels = 1;
  Memory memory = Memory::array;
  std::size_t rank = 1;
  /// In texels, the width first. In a layered texture the last axis counts the layers.
  std::array<std::uint64_t, 3> shape{1, 1, 1};
  /// From one row to the next in the memory that the texture is made from.
  std::uint64_t pitch_bytes = 0;
  std::array<AddressMode, 3> address{AddressMode::clamp, AddressMode::clamp, AddressMode::clamp};
  std::array<float, 4> border_color{};
  bool linear_filter = false;
  bool normalized_coords = false;
  /// Integers are read as floats from 0, or -1, to 1.
  bool normalized_read = false;
  bool srgb = false;
  bool layered = false;
  bool gather = false;

  [[nodiscard]] std::size_t texel_bytes() const { return size_of(type) * channels; }
};

/// Why no texture of this layout can be made from `bytes` of memory.
std::optional<std::string> why_invalid(const TextureLayout& texture, std::uint64_t bytes);

struct TensorMapLayout {
  static constexpr std::size_t most_axes = 5;
  using Axes = std::array<std::uint64_t, most_axes>;
  /// How float32 elements are converted as they are copied.
  enum class Format : std::uint8_t { plain, float32_ftz, tfloat32, tfloat32_ftz };

  ScalarType type = ScalarType::float32;
  Format format = Format::plain;
  std::size_t rank = 1;
  // In elements, the fastest axis first. The first stride is 1.
  Axes shape{};
  Axes strides{};
  Axes box{};
  Axes element_strides{};
  // In bytes; 0 is none.
  std::uint64_t interleave = 0;
  std::uint64_t swizzle = 0;
  std::uint64_t l2_promotion = 0;
  bool fills_with_nan = false;
};

/// Why no tensor map of this layout can describe `bytes` of memory. The driver refuses most of the
/// same, but gives no reason, and does not know the size.
std::optional<std::string> why_invalid(const TensorMapLayout& map, std::uint64_t bytes);

/// The bytes of a CUtensorMap.
using TensorMap = std::array<char, 128>;

}  // namespace warptune

#include "core/device/descriptors.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/device/launch_shape.hpp"

namespace warptune {
namespace {

bool is_among(std::uint64_t value, std::initializer_list<std::uint64_t> allowed) {
  return std::ranges::count(allowed, value) > 0;
}

std::optional<std::string> why_axis_invalid(const TensorMapLayout& map, std::size_t axis) {
  if (map.shape[axis] == 0 || map.shape[axis] > std::uint64_t{1} << 32) {
    return fmt::format("shape[{}] is {}, and must be 1 to 2^32", axis, map.shape[axis]);
  }
  if (map.box[axis] == 0 || map.box[axis] > 256) {
    return fmt::format("box[{}] is {}, and must be 1 to 256", axis, map.box[axis]);
  }
  if (map.element_strides[axis] == 0 || map.element_strides[axis] > 8) {
    return fmt::format("element_strides[{}] is {}, and must be 1 to 8", axis,
                       map.element_strides[axis]);
  }
  const Integer stride = Integer{map.strides[axis]} * size_of(map.type);
  const int unit = map.interleave == 32 ? 32 : 16;
  if (axis == 0 || (stride % unit == 0 && stride < Integer{1} << 40)) return std::nullopt;
  return fmt::format("the stride of axis {} is {} bytes, and must be a multiple of {} below 2^40",
                     axis, Value(stride).str(), unit);
}

std::optional<std::string> why_modes_invalid(const TensorMapLayout& map) {
  if (!is_among(map.swizzle, {0, 32, 64, 128})) {
    return fmt::format("swizzle is {}, and must be 0, 32, 64 or 128", map.swizzle);
  }
  if (!is_among(map.l2_promotion, {0, 64, 128, 256})) {
    return fmt::format("l2_promotion is {}, and must be 0, 64, 128 or 256", map.l2_promotion);
  }
  if (!is_among(map.interleave, {0, 16, 32})) {
    return fmt::format("interleave is {}, and must be 0, 16 or 32", map.interleave);
  }
  if (map.interleave != 0) {
    if (map.rank < 3) return "interleave needs three axes or more";
    if (map.interleave == 32 && map.swizzle != 32) return "interleave 32 needs swizzle 32";
    return std::nullopt;
  }
  const std::uint64_t row = map.box[0] * size_of(map.type);
  if (row % 16 != 0) return fmt::format("box[0] spans {} bytes, which is no multiple of 16", row);
  if (map.swizzle == 0 || row <= map.swizzle) return std::nullopt;
  return fmt::format("box[0] spans {} bytes, which exceeds the swizzle of {}", row, map.swizzle);
}

}  // namespace

std::optional<std::string> why_invalid(const TextureLayout& texture, std::uint64_t bytes) {
  if (volume(texture.shape) == 0) return "its shape is empty";
  const std::uint64_t row = volume({texture.shape[0], texture.texel_bytes(), 1});
  if (texture.pitch_bytes < row) {
    return fmt::format("a row has {} bytes, but the pitch {}", row, texture.pitch_bytes);
  }
  constexpr std::uint64_t pitch_alignment = 32;
  if (texture.memory == TextureLayout::Memory::pitched &&
      texture.pitch_bytes % pitch_alignment != 0) {
    return fmt::format("the pitch of {} bytes is no multiple of {}", texture.pitch_bytes,
                       pitch_alignment);
  }
  const std::uint64_t needed = volume({texture.pitch_bytes, texture.shape[1], texture.shape[2]});
  if (needed <= bytes) return std::nullopt;
  return fmt::format("its shape needs {} bytes, but its size gives {}", needed, bytes);
}

std::optional<std::string> why_invalid(const TensorMapLayout& map, std::uint64_t bytes) {
  Integer last = 0;
  for (std::size_t axis = 0; axis < map.rank; ++axis) {
    if (auto why = why_axis_invalid(map, axis)) return why;
    last += Integer{map.shape[axis] - 1} * map.strides[axis];
  }
  if (auto why = why_modes_invalid(map)) return why;
  const std::uint64_t elements = bytes / size_of(map.type);
  if (last < elements) return std::nullopt;
  return fmt::format("its shape reaches element {}, but its size is {}", Value(last).str(),
                     elements);
}

}  // namespace warptune

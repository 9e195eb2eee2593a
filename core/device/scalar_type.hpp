#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/expression/value.hpp"

namespace warptune {

/// The numbers are fixed: applications hold them, as does tuner/measure/support_kernel/job.h.
enum class ScalarType : std::uint8_t {
  boolean,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  float8_e4m3,
  float8_e5m2,
  complex64,
  complex128,
};

std::string name_of(ScalarType type);
std::size_t size_of(ScalarType type);
constexpr bool is_floating(ScalarType type) {
  return type >= ScalarType::float16;
}

constexpr bool is_complex(ScalarType type) {
  return type >= ScalarType::complex64;
}
/// The type of a complex number's two parts. Any other type is its own.
constexpr ScalarType part_of(ScalarType type) {
  if (!is_complex(type)) return type;
  return type == ScalarType::complex64 ? ScalarType::float32 : ScalarType::float64;
}

/// Takes the C names too: float, double, half, int, unsigned, size_t, uint32_t.
std::optional<ScalarType> scalar_type_named(std::string_view name);
std::vector<std::string> scalar_type_names();

/// A scalar type, or one of CUDA's vector types.
struct ElementType {
  ScalarType scalar;
  std::size_t lanes = 1;

  [[nodiscard]] std::size_t bytes() const { return lanes * size_of(scalar); }
  /// As CUDA aligns it.
  [[nodiscard]] std::size_t alignment() const;
};
/// Takes a scalar type's names, and float4, uchar2, half2, bfloat162 and the like.
std::optional<ElementType> element_type_named(std::string_view name);

/// The range of an integer or boolean type.
Integer lowest_of(ScalarType type);
Integer highest_of(ScalarType type);

/// Writes size_of(type) bytes. Floats round to nearest even. Throws ValueError where the number
/// does not fit. A complex number is a list of its two parts, or a real number.
void encode(const Value& number, ScalarType type, void* bytes);
Value decode(const void* bytes, ScalarType type);

}  // namespace warptune

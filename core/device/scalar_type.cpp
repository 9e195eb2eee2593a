#include "core/device/scalar_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace warptune {
namespace {

static_assert(std::endian::native == std::endian::little, "devices and files are little-endian");

struct Description {
  std::string_view name;
  std::size_t size;
  bool is_signed;
  std::array<std::string_view, 3> aliases;
};

constexpr std::array<Description, 17> descriptions{{
    {"bool", 1, false, {}},
    {"int8", 1, true, {"int8_t", "char"}},
    {"uint8", 1, false, {"uint8_t", "uchar"}},
    {"int16", 2, true, {"int16_t", "short"}},
    {"uint16", 2, false, {"uint16_t", "ushort"}},
    {"int32", 4, true, {"int32_t", "int"}},
    {"uint32", 4, false, {"uint32_t", "uint", "unsigned"}},
    {"int64", 8, true, {"int64_t", "long"}},
    {"uint64", 8, false, {"uint64_t", "ulong", "size_t"}},
    {"float16", 2, true, {"half"}},
    {"bfloat16", 2, true, {}},
    {"float32", 4, true, {"float"}},
    {"float64", 8, true, {"double"}},
    {"float8_e4m3", 1, true, {"float8_e4m3fn"}},
    {"float8_e5m2", 1, true, {}},
    {"complex64", 8, true, {"cuComplex", "cuFloatComplex"}},
    {"complex128", 16, true, {"cuDoubleComplex"}},
}};

const Description& describe(ScalarType type) {
  return descriptions.at(static_cast<std::size_t>(type));
}

/// An IEEE-style format of 8 or 16 bits. C++20 has a type for none of them.
struct ShortFloat {
  int exponent_bits;
  int fraction_bits;
  /// E4M3 has none: it uses the top exponent for numbers, and keeps one pattern for NaN.
  bool has_infinity = true;

  [[nodiscard]] int sign() const { return 1 << (exponent_bits + fraction_bits); }
  [[nodiscard]] int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  /// The first magnitude that is not finite.
  [[nodiscard]] int overflow() const {
    return has_infinity ? (2 * bias() + 1) << fraction_bits : sign() - 1;
  }

  [[nodiscard]] std::uint16_t encode(double number) const {
    int bits = std::isnan(number) ? sign() - 1 : overflow();
    if (std::isfinite(number)) {
      const int exponent = std::max(std::ilogb(number), 1 - bias());
      // Rounding up carries into the exponent field by itself.
      const double steps = std::nearbyint(std::ldexp(std::abs(number), fraction_bits - exponent));
      bits = std::min(((exponent + bias() - 1) << fraction_bits) + static_cast<int>(steps), bits);
    }
    return static_cast<std::uint16_t>(bits | (std::signbit(number) ? sign() : 0));
  }

  [[nodiscard]] double decode(std::uint16_t bits) const {
    const int magnitude = bits & (sign() - 1);
    const int field = std::max(magnitude >> fraction_bits, 1);
    const int steps = magnitude - ((field - 1) << fraction_bits);
    double number = std::ldexp(steps, field - bias() - fraction_bits);
    if (magnitude >= overflow()) {
      number = has_infinity && magnitude == overflow() ? std::numeric_limits<double>::infinity()
                                                       : std::numeric_limits<double>::quiet_NaN();
    }
    return (bits & sign()) != 0 ? -number : number;
  }
};

ShortFloat short_format(ScalarType type) {
  switch (type) {
    case ScalarType::float8_e4m3: return {4, 3, false};
    case ScalarType::float8_e5m2: return {5, 2};
    case ScalarType::float16: return {5, 10};
    default: return {8, 7};
  }
}

std::uint64_t float_bits(double number, ScalarType type) {
  if (type == ScalarType::float64) return std::bit_cast<std::uint64_t>(number);
  if (type == ScalarType::float32) return std::bit_cast<std::uint32_t>(static_cast<float>(number));
  return short_format(type).encode(number);
}

void encode_complex(const Value& number, ScalarType part, void* bytes) {
  const Value::List parts = number.is_list() ? number.list() : Value::List{number, 0};
  if (parts.size() != 2) throw ValueError("a complex number is a list of two parts");
  encode(parts[0], part, bytes);
  encode(parts[1], part, static_cast<char*>(bytes) + size_of(part));
}

}  // namespace

std::string name_of(ScalarType type) {
  return std::string(describe(type).name);
}

std::size_t size_of(ScalarType type) {
  return describe(type).size;
}

std::optional<ScalarType> scalar_type_named(std::string_view name) {
  for (std::size_t i = 0; !name.empty() && i < descriptions.size(); ++i) {
    const Description& type = descriptions[i];
    if (name == type.name || std::ranges::count(type.aliases, name) > 0) {
      return static_cast<ScalarType>(i);
    }
  }
  return std::nullopt;
}

std::vector<std::string> scalar_type_names() {
  std::vector<std::string> names;
  names.reserve(descriptions.size());
  for (const Description& type : descriptions) names.emplace_back(type.name);
  return names;
}

std::size_t ElementType::alignment() const {
  return lanes == 3 ? size_of(scalar) : std::min<std::size_t>(bytes(), 16);
}

std::optional<ElementType> element_type_named(std::string_view name) {
  if (const auto scalar = scalar_type_named(name)) return ElementType{*scalar};
  if (name == "half2") return ElementType{ScalarType::float16, 2};
  if (name == "bfloat162") return ElementType{ScalarType::bfloat16, 2};
  if (name.empty() || name.back() < '1' || name.back() > '4') return std::nullopt;
  const auto lanes = static_cast<std::size_t>(name.back() - '0');
  name.remove_suffix(1);
  if (name.ends_with("longlong")) name.remove_suffix(4);
  constexpr std::array<std::string_view, 10> stems{"char", "uchar", "short", "ushort", "int",
                                                   "uint", "long",  "ulong", "float",  "double"};
  if (std::ranges::count(stems, name) == 0) return std::nullopt;
  return ElementType{*scalar_type_named(name), lanes};
}

Integer lowest_of(ScalarType type) {
  return describe(type).is_signed ? -highest_of(type) - 1 : 0;
}

Integer highest_of(ScalarType type) {
  if (type == ScalarType::boolean) return 1;
  return (Integer{1} << (8 * size_of(type) - (describe(type).is_signed ? 1 : 0))) - 1;
}

void encode(const Value& number, ScalarType type, void* bytes) {
  if (is_complex(type)) return encode_complex(number, part_of(type), bytes);
  std::uint64_t bits = 0;
  bool fits = false;
  if (is_floating(type)) {
    bits = float_bits(number.real(), type);
    const double stored = decode(&bits, type).real();
    fits = std::isfinite(stored) || std::isnan(number.real()) || stored == number.real();
  } else if (const auto whole = number.whole()) {
    bits = static_cast<std::uint64_t>(*whole);
    fits = *whole >= lowest_of(type) && *whole <= highest_of(type);
  }
  if (!fits)
    throw ValueError(fmt::format("{} does not fit {}", number.brief_repr(), name_of(type)));
  std::memcpy(bytes, &bits, size_of(type));
}

Value decode(const void* bytes, ScalarType type) {
  if (is_complex(type)) {
    const ScalarType part = part_of(type);
    return Value::List{decode(bytes, part),
                       decode(static_cast<const char*>(bytes) + size_of(part), part)};
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, size_of(type));
  if (type == ScalarType::float64) return std::bit_cast<double>(bits);
  if (type == ScalarType::float32) {
    return static_cast<double>(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
  }
  if (is_floating(type)) return short_format(type).decode(static_cast<std::uint16_t>(bits));
  const bool negative = describe(type).is_signed && bits > highest_of(type);
  return negative ? Integer{bits} + 2 * lowest_of(type) : Integer{bits};
}

}  // namespace warptune

#pragma once

#include <optional>
#include <string>

#include "core/device/scalar_type.hpp"

namespace warptune::init {

struct Element {
  ScalarType type;
  /// 4 for a float4.
  std::size_t lanes = 1;
};

/// Nothing for a type of CUDA or OpenCL that is neither a number nor a vector of numbers.
std::optional<Element> element_of(const std::string& type);

/// One of the words that spell a built-in integer type, such as `unsigned`.
bool is_integer_word(const std::string& word);

}  // namespace warptune::init

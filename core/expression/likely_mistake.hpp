#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warptune {

/// A warning for text that is valid, but probably does not mean what its writer thinks: `2^20`, or
/// where it is a parameter's or the problem's value, `32-1024`.
std::optional<std::string> likely_mistake_in(std::string_view text, bool is_value);

}  // namespace warptune

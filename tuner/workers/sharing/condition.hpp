#pragma once

#include <map>
#include <optional>
#include <string_view>

namespace warptune {

/// The body of each macro that is known, or nothing for one that is known to be undefined. Of a
/// name that is absent nothing is known: a compiler or its headers may define it.
using KnownMacros = std::map<std::string_view, std::optional<std::string_view>>;

/// The truth of what follows an #if. Nothing where it rests on an unknown name, or on more than
/// arithmetic with small signed integers.
std::optional<bool> decide_condition(std::string_view condition, const KnownMacros& macros);

}  // namespace warptune

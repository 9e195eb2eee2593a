#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

/// Gives every text that a macro may be defined as from outside the sources.
using OutsideMacros = std::function<std::vector<std::string>(const std::string& name)>;

/// Whether the text has an #include whose header a macro names.
bool has_computed_include(const std::string& text);

/// Every name that such an #include in these texts can come to, and some that it cannot: no #if is
/// evaluated, so any definition of a macro may be the one that holds. Nothing where they are too
/// many.
std::optional<std::set<std::string>> computed_header_names(
    const std::vector<std::string_view>& texts, const OutsideMacros& outside);

}  // namespace warptune

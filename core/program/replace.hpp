#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/space/space.hpp"

namespace warptune {

/// New text for a stretch of a source file. It has as many lines, so that messages keep theirs.
struct Replacement {
  std::string name;
  NameSite site;
  std::string text;

  bool operator==(const Replacement&) const = default;
};

/// A replacement that undefines a macro, by making its #define name another one.
inline constexpr const char* suffix_for_undefined = "_is_undefined";

/// What `define: replace` changes for these bindings.
std::vector<Replacement> replacements_for(const Space& space, const KernelSpec& kernel,
                                          const Bindings& bindings);

/// The value at a site, where that is a plain number.
std::optional<Value> number_at(const NameSite& site, const SourceSet& sources);

/// As C spells it: a boolean is 1 or 0.
std::string spell_in_c(const Value& value);

}  // namespace warptune

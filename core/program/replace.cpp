#include "core/program/replace.hpp"

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// A literal's suffix decides its type, and so the arithmetic of every expression that it enters:
// 32U must become 64U, and 0.5f must become 2.0f.
std::string spell_like(std::string_view old, const Value& value) {
  std::string text = spell_in_c(value);
  if (!value.is_number() || value.kind() == Value::Kind::boolean) return text;
  while (old.starts_with('(') && old.ends_with(')')) old = trim(old.substr(1, old.size() - 2));
  const std::size_t digits = old.find_last_not_of(contains(old, "x") ? "uUlL" : "uUlLfF") + 1;
  const auto number = parse_number(old.substr(0, digits));
  if (number && !number->is_integer() && value.is_integer()) text += ".0";
  if (number && (!number->is_integer() || value.is_integer())) text += old.substr(digits);
  return text.starts_with('-') ? "(" + text + ")" : text;
}

bool is_zero_or_one(const Value& value) {
  return !value.is_text() && (spell_in_c(value) == "0" || spell_in_c(value) == "1");
}

}  // namespace

std::string spell_in_c(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return value.truth() ? "1" : "0";
  return value.str();
}

std::vector<Replacement> replacements_for(const Space& space, const KernelSpec& kernel,
                                          const Bindings& bindings) {
  std::vector<Replacement> replacements;
  for (const auto* variables : {&space.problem, &space.parameters}) {
    for (const Variable& variable : *variables) {
      if (variable.define != Define::replace) continue;
      for (const NameSite& site : kernel.sources->definitions_of(variable.name, kernel.function)) {
        const std::string_view old = std::string_view(kernel.sources->files()[site.file].text)
                                         .substr(site.begin, site.end - site.begin);
        const Value& value = bindings[variable.slot];
        std::string text = " " + spell_like(trim(old), value);
        // A macro without a value is there for #ifdef, for which 0 would count as defined.
        if (trim(old).empty() && is_zero_or_one(value))
          text = value.truth() ? "" : suffix_for_undefined;
        text.append(std::ranges::count(old, '\n'), '\n');
        replacements.push_back({variable.name, site, std::move(text)});
      }
    }
  }
  return replacements;
}

}  // namespace warptune

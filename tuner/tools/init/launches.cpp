#include "tuner/tools/init/launches.hpp"

#include <algorithm>

#include "core/support/lists.hpp"
#include "core/support/text.hpp"
#include "tuner/tools/init/elements.hpp"

namespace warptune::init {
namespace {

/// Follows the local constants and variables that an expression in the code names.
class LocalValues {
 public:
  explicit LocalValues(const Declarations& found) : found_(found), code_(found.code) {}

  /// `tokens` must be a part of the code.
  std::optional<std::int64_t> number_of(TokenSpan tokens) {
    if (tokens.empty() || --steps_left_ < 0) return std::nullopt;
    return whole_number(tokens, [&](const std::string& name) {
      const auto place = declaration_of(name, tokens);
      if (!place) return found_.number_of(Tokens{name});
      return code_[*place + 1] == "=" ? number_of(initial_after(*place + 1)) : std::nullopt;
    });
  }

  /// The axes of `dim3(a, b)`, of a dim3 variable, or of a plain number.
  [[nodiscard]] std::vector<TokenSpan> axes_of(TokenSpan block) const {
    if (block.size() > 1 && block[0] == "dim3") return axes_at(position_of(block) + 1);
    const auto place = block.size() == 1 ? declaration_of(block[0], block) : std::nullopt;
    if (!place || !is_among(code_[*place - 1], " dim3 , ")) return {block};
    if (code_[*place + 1] != "=") return axes_at(*place + 1);
    return axes_at(*place + (code_[*place + 2] == "dim3" ? 3 : 2));
  }

  [[nodiscard]] std::vector<TokenSpan> axes_at(std::size_t open) const {
    if (open >= code_.size() || !contains("({", code_[open])) return {};
    return split_outside_brackets(enclosed(code_, open), ",");
  }

 private:
  [[nodiscard]] std::size_t position_of(TokenSpan tokens) const {
    return tokens.data() - code_.data();
  }

  /// The nearest before `use`: the name after a type, or in a list of declarations.
  [[nodiscard]] std::optional<std::size_t> declaration_of(const std::string& name,
                                                          TokenSpan use) const {
    for (std::size_t i = position_of(use); i-- > 1;) {
      if (code_[i] != name) continue;
      const std::string& before = code_[i - 1];
      if (is_identifier(before) ? !is_among(before, " return case else ")
                                : before == "," && contains("=(", code_[i + 1])) {
        return i;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] TokenSpan initial_after(std::size_t equals) const {
    const TokenSpan rest = code_.subspan(equals + 1);
    return {rest.begin(), std::ranges::find_if(rest, [](const std::string& token) {
              return token == ";" || token == ",";
            })};
  }

  const Declarations& found_;
  TokenSpan code_;
  /// Constants that are each made of several others could take exponential time.
  int steps_left_ = 1000;
};

/// The positions of the kernel's name in the code.
std::vector<std::size_t> mentions_of(const KernelDeclaration& kernel, const Tokens& code) {
  const std::string name = kernel.name.substr(kernel.name.rfind(':') + 1);
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i + 3 < code.size(); ++i) {
    if (code[i] == name) places.push_back(i);
  }
  return places;
}

bool opens_launch(const Tokens& code, std::size_t at) {
  return at + 2 < code.size() && code[at] == "<" && code[at + 1] == "<" && code[at + 2] == "<";
}

std::optional<std::string> argument_for(const Declared& parameter, TokenSpan given,
                                        const Declarations& found) {
  const std::string text = spelled(given);
  if (parameter.type == "typename") {
    const std::string type = found.declared(given, false).type;
    if (!element_of(type) && found.members_of(type) == nullptr) return std::nullopt;
    // An alias may be local to the function that launches.
    return given.size() == 1 ? type : text;
  }
  if (const auto number = LocalValues(found).number_of(given); number && element_of(parameter.type))
    return std::to_string(*number);
  const bool is_literal = text == "true" || text == "false";
  return is_literal || !element_of(parameter.type) ? std::optional(text) : std::nullopt;
}

std::vector<std::string> spell_axes(const std::vector<TokenSpan>& axes, const Declarations& found,
                                    const std::vector<std::string>& names, bool takes_numbers) {
  std::vector<std::string> spelling;
  for (const TokenSpan axis : axes) {
    const auto number = takes_numbers ? LocalValues(found).number_of(axis) : std::nullopt;
    if (std::ranges::count(names, spelled(axis)) > 0) {
      spelling.push_back(spelled(axis));
    } else if (spelled(axis) == "1" || (number > 0 && number <= 1024)) {
      spelling.push_back(std::to_string(number.value_or(1)));
    } else if (takes_numbers) {
      spelling.emplace_back();
    } else {
      return {};
    }
  }
  while (spelling.size() > 1 && spelling.back() == "1") spelling.pop_back();
  return spelling;
}

}  // namespace

std::vector<std::vector<std::string>> template_arguments_of(const KernelDeclaration& kernel,
                                                            const Declarations& found) {
  std::vector<std::vector<std::string>> all(kernel.template_parameters.size());
  for (const std::size_t place : mentions_of(kernel, found.code)) {
    if (found.code[place + 1] != "<" || opens_launch(found.code, place + 1)) continue;
    const auto given = split_outside_brackets(enclosed(found.code, place + 1), ",");
    for (std::size_t i = 0; i < std::min(given.size(), all.size()); ++i) {
      const auto argument = argument_for(kernel.template_parameters[i], given[i], found);
      if (argument) add_once(all[i], *argument);
    }
  }
  return all;
}

std::vector<std::string> block_of(const KernelDeclaration& kernel, const Declarations& found,
                                  const std::vector<std::string>& names) {
  const Tokens& code = found.code;
  const LocalValues values(found);
  for (std::size_t at : mentions_of(kernel, code)) {
    ++at;
    if (code[at] == "<" && !opens_launch(code, at)) at += enclosed(code, at).size() + 2;
    if (!opens_launch(code, at)) continue;
    const auto settings = split_outside_brackets(enclosed(code, at + 2), ",");
    if (settings.size() < 2) continue;
    auto axes = spell_axes(values.axes_of(settings[1]), found, names, true);
    if (!join(axes, "").empty()) return axes;
  }
  // A launch through a pointer does not name the kernel, but a block made of its constants tells.
  for (std::size_t i = 1; i + 1 < code.size(); ++i) {
    const std::string name = lowercase(code[i]);
    if (!is_among(code[i - 1], " dim3 , ") ||
        !(contains(name, "thread") || contains(name, "block")))
      continue;
    auto axes = spell_axes(values.axes_at(i + 1), found, names, false);
    if (!axes.empty() && axes[0] != "1") return axes;
  }
  return {};
}

}  // namespace warptune::init

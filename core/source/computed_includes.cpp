#include "core/source/computed_includes.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "core/source/lexer.hpp"

namespace warptune {
namespace {

using Pieces = std::vector<std::string>;

// Quotes, angle brackets, # and ## leave no trace in a header's name, so they are dropped, and a
// name is the remaining pieces end to end.
Pieces pieces_of(std::string_view text) {
  Pieces pieces;
  while (!(text = trim(text)).empty() && !text.starts_with("//")) {
    std::size_t length = first_token(text).size();
    if (text.starts_with("/*")) {
      length = std::min(text.find("*/"), text.size() - 2) + 2;
    } else if (text[0] == '"') {
      length = std::min(text.find('"', 1), text.size() - 1) + 1;
      pieces.push_back(replace_all(text.substr(0, length), "\"", ""));
    } else if (!contains("<>#\\", text.substr(0, 1))) {
      pieces.emplace_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return pieces;
}

/// The text of the line that follows `part` of its code.
std::string_view text_after(const SourceLine& line, std::string_view part) {
  return line.text.substr(offset_in(line.code, part) + part.size());
}

bool is_computed_include(const SourceLine& line) {
  return line.keyword == "include" && is_identifier(first_token(after(line.code, line.keyword)));
}

/// Reads `(a, b)` from `at` on, and moves `at` past it.
std::vector<Pieces> read_list(const Pieces& pieces, std::size_t& at) {
  std::vector<Pieces> items(1);
  for (int depth = 1; ++at < pieces.size();) {
    depth += (pieces[at] == "(" ? 1 : 0) - (pieces[at] == ")" ? 1 : 0);
    if (depth == 0) break;
    if (depth == 1 && pieces[at] == ",") {
      items.emplace_back();
    } else {
      items.back().push_back(pieces[at]);
    }
  }
  ++at;
  return items;
}

/// Expands macros in every way at once. A name may also stay as it is, which covers both a macro
/// that is not defined and one that # or ## keeps from expanding.
class HeaderNames {
 public:
  explicit HeaderNames(const OutsideMacros& outside) : outside_(outside) {}

  void define(const SourceLine& line) {
    const std::string_view rest = text_after(line, line.subject);
    Macro macro{std::nullopt, pieces_of(rest)};
    if (rest.starts_with('(')) {
      std::size_t end = 0;
      macro.parameters = read_list(macro.body, end);
      macro.body.erase(
          macro.body.begin(),
          macro.body.begin() + static_cast<std::ptrdiff_t>(std::min(end, macro.body.size())));
    }
    macros_.emplace(line.subject, std::move(macro));
  }

  std::set<std::string> expand(const Pieces& pieces, int depth = 0) {
    std::set<std::string> names{""};
    for (std::size_t at = 0; at < pieces.size() && !gave_up();) {
      std::set<std::string> longer;
      for (const std::string& tail : expand_next(pieces, at, depth)) {
        steps_ += names.size();
        if (gave_up()) break;
        for (const std::string& head : names) longer.insert(head + tail);
      }
      names = std::move(longer);
    }
    return names;
  }

  [[nodiscard]] bool gave_up() const { return steps_ > most_steps; }

 private:
  struct Macro {
    std::optional<std::vector<Pieces>> parameters;
    Pieces body;
  };
  static constexpr std::size_t most_steps = 200'000;
  static constexpr int deepest = 16;

  std::set<std::string> expand_next(const Pieces& pieces, std::size_t& at, int depth) {
    const std::string& name = pieces[at++];
    std::set<std::string> results{name};
    if (depth > deepest || !is_identifier(name)) return results;
    for (const std::string& value : outside_(name))
      results.merge(expand(pieces_of(value), depth + 1));
    const bool is_call = at < pieces.size() && pieces[at] == "(";
    const std::vector<Pieces> arguments = is_call ? read_list(pieces, at) : std::vector<Pieces>();
    for (auto [macro, end] = macros_.equal_range(name); macro != end; ++macro) {
      for (const std::string& result : expand(substituted(macro->second, arguments), depth + 1)) {
        results.insert(result);
        // Pasting may have made the name of another macro.
        if (is_call && is_identifier(result)) results.merge(expand({result}, depth + 1));
      }
    }
    return results;
  }

  static Pieces substituted(const Macro& macro, const std::vector<Pieces>& arguments) {
    if (!macro.parameters) return macro.body;
    Pieces pieces;
    for (const std::string& piece : macro.body) {
      const Pieces own{piece};
      const Pieces wanted = piece == "__VA_ARGS__" ? Pieces(3, ".") : own;
      const auto place = static_cast<std::size_t>(std::ranges::find(*macro.parameters, wanted) -
                                                  macro.parameters->begin());
      const bool is_parameter = place < std::min(macro.parameters->size(), arguments.size());
      std::ranges::copy(is_parameter ? arguments[place] : own, std::back_inserter(pieces));
    }
    return pieces;
  }

  const OutsideMacros& outside_;
  std::multimap<std::string, Macro> macros_;
  std::size_t steps_ = 0;
};

}  // namespace

bool has_computed_include(const std::string& text) {
  bool found = false;
  for_each_line(text, blank_comments_and_literals(text), Lines::logical,
                [&](const SourceLine& line) { found |= is_computed_include(line); });
  return found;
}

std::optional<std::set<std::string>> computed_header_names(
    const std::vector<std::string_view>& texts, const OutsideMacros& outside) {
  HeaderNames expander(outside);
  std::vector<Pieces> operands;
  for (const std::string_view text : texts) {
    const std::string code = blank_comments_and_literals(std::string(text));
    for_each_line(text, code, Lines::logical, [&](const SourceLine& line) {
      if (line.keyword == "define" && !line.subject.empty()) expander.define(line);
      if (is_computed_include(line)) operands.push_back(pieces_of(text_after(line, line.keyword)));
    });
  }
  std::set<std::string> names;
  for (const Pieces& operand : operands) names.merge(expander.expand(operand));
  return expander.gave_up() ? std::nullopt : std::optional(std::move(names));
}

}  // namespace warptune

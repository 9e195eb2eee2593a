#include "tuner/tools/record/kernel_text.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <map>
#include <ranges>

#include "core/expression/lexer.hpp"
#include "core/recording/kernel_name.hpp"
#include "core/support/text.hpp"

namespace warptune::recorded {
namespace {

using init::Tokens;
using init::TokenSpan;

const init::KernelDeclaration& declaration_of(const init::Declarations& found, const Call& call) {
  const std::string name = name_of_symbol(call.symbol);
  std::map<std::string, const init::KernelDeclaration*> alike;
  for (const init::KernelDeclaration& kernel : found.kernels) {
    if (kernel.parameters.size() != call.parameters.size()) continue;
    if (kernel.name == name.substr(0, name.find('<'))) return kernel;
    // A macro may open a namespace unseen, and an extern "C" kernel's symbol has none.
    if (is_named(call.symbol, kernel.name) || kernel.name.ends_with("::" + name))
      alike.emplace(kernel.name, &kernel);
  }
  if (alike.size() == 1) return *alike.begin()->second;
  if (!alike.empty()) {
    throw Error(
        fmt::format("it may be {} or {}. Give --source a file that defines only the recorded one",
                    alike.begin()->first, alike.rbegin()->first));
  }
  throw Error(
      fmt::format("the source does not define {} with its {} parameters. If a macro writes "
                  "that kernel, give --source the preprocessed file",
                  name, call.parameters.size()));
}

/// Some tokens of the code, from `begin` up to `end`.
struct Stretch {
  std::size_t begin;
  std::size_t end;
};

// As in __mul24(a, b) and IMAD(a, b, c).
bool names_multiplication(const std::string& function) {
  return contains(lowercase(function), "mul") || contains(lowercase(function), "mad");
}

class ProductReader {
 public:
  ProductReader(const Tokens& code, const init::Declarations& found) : code_(code), found_(found) {}

  [[nodiscard]] std::vector<Stretch> find(const Tokens& wanted) const {
    std::vector<Stretch> places;
    for (std::size_t at = 1; at + wanted.size() <= code_.size(); ++at) {
      if (code_[at - 1] != "." && std::ranges::equal(tokens_of({at, at + wanted.size()}), wanted))
        places.push_back({at, at + wanted.size()});
    }
    return places;
  }

  /// Adds what the value is multiplied by, also as a term of a sum in brackets.
  void add_factors(Stretch value, Tokens& factors) const {
    const auto add = [&](Stretch factor) {
      std::ranges::copy(tokens_of(factor), back_inserter(factors));
    };
    for (;;) {
      while (is(value.begin - 1, "*")) {
        const std::size_t end = value.begin - 1;
        add({value.begin = operand_before(end), end});
      }
      while (is(value.end, "*")) {
        const std::size_t begin = value.end + 1;
        add({begin, value.end = operand_after(begin)});
      }
      const auto open = bracket_around(value.begin);
      if (!open) return;
      const TokenSpan inside = init::enclosed(code_, *open);
      const std::string function =
          *open > 0 && is_identifier(code_[*open - 1]) ? code_[*open - 1] : "";
      if (names_multiplication(function)) {
        for (const TokenSpan argument :
             init::split_outside_brackets(inside, ",") | std::views::take(2))
          factors.insert(factors.end(), argument.begin(), argument.end());
      } else if (is_short_product(function)) {
        factors.insert(factors.end(), inside.begin(), inside.end());
      }
      if (!function.empty() && function != "return") return;
      value = {*open, *open + inside.size() + 2};
    }
  }

  /// The variable that the value is assigned to, alone or with `through_sums` among other terms.
  [[nodiscard]] std::optional<std::string> variable_of(Stretch value, bool through_sums) const {
    std::size_t equals = value.begin;
    while (equals > 1 && !contains("=;{}", code_[equals])) --equals;
    const bool is_whole = (equals + 1 == value.begin || is(value.begin - 1, ")")) &&
                          (is(value.end, ";") || is(value.end, ","));
    if (!is(equals, "=") || !is_identifier(code_[equals - 1]) || !(is_whole || through_sums))
      return std::nullopt;
    return code_[equals - 1];
  }

 private:
  /// A macro or function of the source's own, such as INDEX(i, j, pitch).
  [[nodiscard]] bool is_short_product(const std::string& function) const {
    constexpr std::size_t most_tokens = 32;
    const auto body = found_.bodies.find(function);
    return body != found_.bodies.end() && body->second.size() <= most_tokens &&
           (init::has_token(body->second, "*") ||
            std::ranges::any_of(body->second, names_multiplication));
  }

  [[nodiscard]] bool is(std::size_t at, std::string_view token) const {
    return at < code_.size() && code_[at] == token;
  }
  [[nodiscard]] TokenSpan tokens_of(Stretch stretch) const {
    const std::size_t end = std::min(stretch.end, code_.size());
    return TokenSpan(code_).first(end).subspan(std::min(stretch.begin, end));
  }

  [[nodiscard]] std::optional<std::size_t> bracket_around(std::size_t at) const {
    for (int depth = 0; at > 0 && !contains(";{}[", code_[at - 1]);) {
      --at;
      depth += is(at, ")") ? 1 : is(at, "(") ? -1 : 0;
      if (depth < 0) return at;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::size_t operand_before(std::size_t end) const {
    if (end == 0) return 0;
    if (is(end - 1, ")")) return bracket_around(end - 1).value_or(end - 1);
    return end >= 3 && is(end - 2, ".") ? end - 3 : end - 1;
  }

  [[nodiscard]] std::size_t operand_after(std::size_t begin) const {
    if (is(begin, "(")) return begin + init::enclosed(code_, begin).size() + 2;
    return is(begin + 1, ".") ? begin + 3 : begin + 1;
  }

  const Tokens& code_;
  const init::Declarations& found_;
};

Tokens built_in(const std::string& variable, std::size_t axis) {
  return {variable, ".", std::string(1, "xyz"[axis])};
}

}  // namespace

KernelText::KernelText(const SourceSet& source_set, const init::Declarations& declarations,
                       const Call& call)
    : sources(source_set),
      found(declarations),
      kernel(declaration_of(found, call)),
      reached(found.reached_from(kernel)),
      outline(init::outline_of(kernel, found, sources)) {}

bool KernelText::mentions(std::string_view word) const {
  return init::has_token(reached, word);
}

bool KernelText::reads(const std::string& variable, std::size_t axis) const {
  return !ProductReader(reached, found).find(built_in(variable, axis)).empty();
}

Tokens KernelText::factors_of_block_index(std::size_t axis, bool through_sums) const {
  const ProductReader reader(reached, found);
  Tokens factors;
  for (const Stretch index : reader.find(built_in("blockIdx", axis))) {
    reader.add_factors(index, factors);
    const auto variable = reader.variable_of(index, through_sums);
    for (const Stretch use : variable ? reader.find({*variable}) : std::vector<Stretch>())
      reader.add_factors(use, factors);
  }
  return factors;
}

std::string KernelText::unused(std::string name) const {
  while (sources.contains_word(name) || is_reserved_word(name)) name += '_';
  return name;
}

}  // namespace warptune::recorded

#include "tuner/workers/sharing/condition.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <vector>

#include "core/source/lexer.hpp"

namespace warptune {
namespace {

using Tokens = std::vector<std::string_view>;
using Operand = std::optional<std::int64_t>;

constexpr std::size_t most_tokens = 1000;

struct BinaryOperator {
  std::string_view sign;
  int precedence;
  Operand (*apply)(std::int64_t, std::int64_t);
};

// Operands lie within 32 bits, so nothing here overflows.
#define WARPTUNE_OPERATOR(sign, precedence, defined)                                           \
  BinaryOperator {                                                                             \
#sign, precedence,                                                                         \
        [](std::int64_t a,                                                                     \
           std::int64_t b) -> Operand { return (defined) ? Operand(a sign b) : std::nullopt; } \
  }
// clang-format off
constexpr std::array binary_operators{
    WARPTUNE_OPERATOR(||, 1, true), WARPTUNE_OPERATOR(&&, 2, true), WARPTUNE_OPERATOR(|, 3, true),
    WARPTUNE_OPERATOR(^, 4, true), WARPTUNE_OPERATOR(&, 5, true), WARPTUNE_OPERATOR(==, 6, true),
    WARPTUNE_OPERATOR(!=, 6, true), WARPTUNE_OPERATOR(<, 7, true), WARPTUNE_OPERATOR(>, 7, true),
    WARPTUNE_OPERATOR(<=, 7, true), WARPTUNE_OPERATOR(>=, 7, true),
    WARPTUNE_OPERATOR(<<, 8, a >= 0 && b >= 0 && b < 32),
    WARPTUNE_OPERATOR(>>, 8, a >= 0 && b >= 0 && b < 32),
    WARPTUNE_OPERATOR(+, 9, true), WARPTUNE_OPERATOR(-, 9, true), WARPTUNE_OPERATOR(*, 10, true),
    WARPTUNE_OPERATOR(/, 10, b != 0), WARPTUNE_OPERATOR(%, 10, b != 0)};
// clang-format on

const BinaryOperator* binary_operator(std::string_view sign) {
  const auto* found = std::ranges::find(binary_operators, sign, &BinaryOperator::sign);
  return found == binary_operators.end() ? nullptr : found;
}

Operand if_small(Operand value) {
  return value >= INT32_MIN && value <= INT32_MAX ? value : std::nullopt;
}

Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  while (!(text = trim(text)).empty() && tokens.size() <= most_tokens) {
    const bool is_operator = binary_operator(text.substr(0, 2)) != nullptr;
    tokens.push_back(is_operator ? text.substr(0, 2) : first_token(text));
    text.remove_prefix(tokens.back().size());
  }
  return tokens;
}

/// Replaces every name, as the preprocessor does before it calculates.
bool expand(std::string_view text, const KnownMacros& macros, int depth, Tokens& expanded) {
  const Tokens tokens = tokens_of(text);
  const auto at = [&](std::size_t i) { return i < tokens.size() ? tokens[i] : ""; };
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (depth > 16 || expanded.size() > most_tokens || i == most_tokens) return false;
    if (!is_identifier(tokens[i])) {
      expanded.push_back(tokens[i]);
      continue;
    }
    const bool asks = tokens[i] == "defined";
    const bool bracketed = asks && at(i + 1) == "(" && at(i + 3) == ")";
    if (asks) i += bracketed ? 2 : 1;
    const auto macro = macros.find(at(i));
    if (macro == macros.end() || (asks && depth > 0)) return false;
    if (bracketed) ++i;
    if (asks || !macro->second) {
      expanded.emplace_back(macro->second ? "1" : "0");
    } else if (trim(*macro->second).empty() ||
               !expand(*macro->second, macros, depth + 1, expanded)) {
      return false;
    }
  }
  return true;
}

class Calculator {
 public:
  explicit Calculator(const Tokens& tokens) : tokens_(tokens) {}

  Operand whole() {
    const Operand value = binary(1);
    return next_ == tokens_.size() ? value : std::nullopt;
  }

 private:
  [[nodiscard]] std::string_view peek() const {
    return next_ < tokens_.size() ? tokens_[next_] : "";
  }

  bool take(std::string_view sign) {
    if (peek() != sign) return false;
    ++next_;
    return true;
  }

  Operand binary(int least_precedence) {
    Operand left = unary();
    while (left) {
      const BinaryOperator* op = binary_operator(peek());
      if (op == nullptr || op->precedence < least_precedence) break;
      ++next_;
      const Operand right = binary(op->precedence + 1);
      left = right ? if_small(op->apply(*left, *right)) : std::nullopt;
    }
    return left;
  }

  Operand unary() {
    if (take("(")) {
      const Operand inner = binary(1);
      return take(")") ? inner : std::nullopt;
    }
    const bool negates = take("!");
    if (!negates && !take("-")) return literal();
    const Operand value = unary();
    if (!value) return std::nullopt;
    return if_small(negates ? static_cast<std::int64_t>(*value == 0) : -*value);
  }

  Operand literal() {
    std::string_view digits = peek();
    ++next_;
    const int base = digits.starts_with("0x") ? 16 : digits.starts_with('0') ? 8 : 10;
    if (base == 16) digits.remove_prefix(2);
    std::int64_t value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data(), end, value, base);
    return error == std::errc() && stop == end ? if_small(value) : std::nullopt;
  }

  const Tokens& tokens_;
  std::size_t next_ = 0;
};

}  // namespace

std::optional<bool> decide_condition(std::string_view condition, const KnownMacros& macros) {
  Tokens tokens;
  if (!expand(condition, macros, 0, tokens)) return std::nullopt;
  const Operand value = Calculator(tokens).whole();
  return value ? std::optional(*value != 0) : std::nullopt;
}

}  // namespace warptune

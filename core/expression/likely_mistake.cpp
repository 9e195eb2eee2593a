#include "core/expression/likely_mistake.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/expression/lexer.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

// Whoever writes 0x or 0b thinks of bits.
bool is_decimal(const Token& token) {
  return token.kind == Token::Kind::literal && is_digit(token.text[0]) &&
         token.text.find_first_of("xXbB") == std::string_view::npos;
}

bool has_caret_as_power(std::string_view text) {
  std::vector<Token> tokens;
  try {
    tokens = tokenize(text, {});
  } catch (const InputError&) {
    return false;  // It is text for the kernel.
  }
  for (std::size_t i = 1; i + 1 < tokens.size(); ++i) {
    if (tokens[i].text != "^") continue;
    const Token& right = tokens[i + 1];
    const bool is_small_exponent = right.text == "2" || right.text == "3" || right.text == "4";
    const bool is_mask = right.kind == Token::Kind::literal && !is_decimal(right);
    if ((is_decimal(tokens[i - 1]) && !is_mask) || is_small_exponent) return true;
  }
  return false;
}

bool is_like_a_range(std::string_view text, char separator) {
  std::vector<double> numbers;
  for (const std::string& part : split(text, separator)) {
    const auto number = parse_number(trim(part));
    if (!number) return false;
    numbers.push_back(number->real());
  }
  return numbers.size() > 1 && numbers[0] < numbers[1];
}

}  // namespace

std::optional<std::string> likely_mistake_in(std::string_view text, bool is_value) {
  if (contains(text, "^") && has_caret_as_power(text)) {
    return fmt::format(
        "in '{}', ^ is an exclusive or, and no power. Write ** for a power, or the number in hex "
        "for an exclusive or",
        excerpt(text));
  }
  const bool subtracts = is_value && is_like_a_range(text, '-');
  if (!subtracts && !(is_value && is_like_a_range(text, ':'))) return std::nullopt;
  return fmt::format("'{}' is {}, and no range. For a range, write such as \"range(32, 1025, 32)\"",
                     excerpt(text), subtracts ? "a subtraction" : "one text value");
}

}  // namespace warptune

#include "core/expression/value.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <utility>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// fmt picks the shortest digits and switches to an exponent where Python does.
std::string spell_real(double number) {
  std::string digits = fmt::format("{}", number);
  if (digits.find_first_not_of("-0123456789") == std::string::npos) digits += ".0";
  return digits;
}

std::optional<Integer> parse_digits(std::string_view digits, int base) {
  if (digits.empty()) return std::nullopt;
  Integer number = 0;
  for (const char& c : digits) {
    int digit = 0;
    if (std::from_chars(&c, &c + 1, digit, base).ec != std::errc() ||
        __builtin_mul_overflow(number, base, &number) ||
        __builtin_add_overflow(number, digit, &number)) {
      return std::nullopt;
    }
  }
  return number;
}

int base_of(std::string_view literal) {
  if (literal.starts_with("0x")) return 16;
  if (literal.starts_with("0o")) return 8;
  return literal.starts_with("0b") ? 2 : 10;
}

// Stops once the text is longer than `enough`.
void append_repr(const Value& value, std::size_t enough, std::string& text) {
  if (!value.is_list()) {
    text += value.repr();
    return;
  }
  text += '[';
  std::string_view separator;
  for (const Value& item : value.list()) {
    if (text.size() > enough) return;
    text += std::exchange(separator, ", ");
    append_repr(item, enough, text);
  }
  text += ']';
}

}  // namespace

Value::Value(std::string text)
    : kind_(Kind::text), contents_(std::make_shared<const std::string>(std::move(text))) {}

Value::Value(List items)
    : kind_(Kind::list), contents_(std::make_shared<const List>(std::move(items))) {}

void Value::refuse(std::string_view wanted) const {
  throw ValueError(fmt::format("expected {}, not {}", wanted, is_list() ? "a list" : brief_repr()));
}

double Value::real() const {
  if (!is_number()) refuse("a number");
  return is_integer() ? static_cast<double>(integer_) : real_;
}

const std::string& Value::text() const {
  if (!is_text()) refuse("a text");
  return *static_cast<const std::string*>(contents_.get());
}

const Value::List& Value::list() const {
  if (!is_list()) refuse("a list");
  return *static_cast<const List*>(contents_.get());
}

bool Value::other_truth() const {
  if (is_number()) return real_ != 0;
  return is_text() ? !text().empty() : !list().empty();
}

std::optional<Integer> Value::whole() const {
  if (is_integer()) return integer_;
  if (is_number() && std::abs(real_) < 0x1p127 && real_ == std::trunc(real_)) {
    return static_cast<Integer>(real_);
  }
  return std::nullopt;
}

std::string Value::str() const {
  switch (kind_) {
    case Kind::boolean: return integer_ != 0 ? "True" : "False";
    case Kind::integer: return fmt::to_string(integer_);
    case Kind::real: return spell_real(real_);
    case Kind::text: return text();
    case Kind::list: break;
  }
  std::string whole;
  append_repr(*this, std::string::npos, whole);
  return whole;
}

std::string Value::repr() const {
  if (!is_text()) return str();
  std::string quoted = "'";
  for (const char c : text()) {
    if (c == '\'' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + "'";
}

std::string Value::brief_str() const {
  return is_text() ? excerpt(text()) : brief_repr();
}

std::string Value::brief_repr() const {
  std::string start;
  append_repr(*this, longest_excerpt, start);
  return excerpt(start);
}

bool operator==(const Value& a, const Value& b) {
  if (a.kind_ != b.kind_) return false;
  if (a.is_number()) return a.integer_ == b.integer_ && a.real_ == b.real_;
  return a.is_text() ? a.text() == b.text() : a.list() == b.list();
}

std::optional<Value> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (text.empty() || !(is_digit(text.front()) || text.front() == '.') || text.ends_with('_')) {
    return std::nullopt;
  }
  std::string literal = lowercase(text);
  std::erase(literal, '_');

  const int base = base_of(literal);
  if (base != 10 || literal.find_first_not_of("0123456789") == std::string::npos) {
    const auto number = parse_digits(std::string_view(literal).substr(base == 10 ? 0 : 2), base);
    if (!number) return std::nullopt;
    return Value(negative ? -*number : *number);
  }
  double number = 0;
  const char* end = literal.data() + literal.size();
  const auto [stop, error] = std::from_chars(literal.data(), end, number);
  if (error != std::errc() || stop != end) return std::nullopt;
  return Value(negative ? -number : number);
}

}  // namespace warptune

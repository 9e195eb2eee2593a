#include "core/expression/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/expression/operators.hpp"

namespace warptune {
namespace {

using Arguments = std::span<const Value>;

Value ceil_div(Arguments arguments) {
  const Value negated = apply(Operator::negate, arguments[0]);
  const Value quotient =
      apply(Operator::negate, apply(Operator::floor_divide, negated, arguments[1]));
  if (const auto whole = quotient.whole()) return *whole;
  throw ValueError("the quotient is not finite");
}

Value extreme(Arguments arguments, Operator beats) {
  const Arguments items = arguments.size() == 1 ? Arguments(arguments[0].list()) : arguments;
  if (items.empty()) throw ValueError("the list is empty");
  const Value* best = items.data();
  for (const Value& item : items) {
    if (compare(beats, item, *best)) best = &item;
  }
  return *best;
}

Value range(Arguments arguments) {
  const Value start = arguments.size() > 1 ? arguments[0].integer() : 0;
  const Value stop = arguments[arguments.size() > 1 ? 1 : 0].integer();
  const Value step = arguments.size() > 2 ? arguments[2].integer() : 1;
  if (!step.truth()) throw ValueError("the step of range() is zero");
  const Integer length =
      ceil_div(std::array{apply(Operator::subtract, stop, start), step}).integer();
  check_length(length);
  Value::List items;
  items.reserve(static_cast<std::size_t>(std::max<Integer>(length, 0)));
  for (Integer i = 0; i < length; ++i) items.emplace_back(start.integer() + i * step.integer());
  return items;
}

Value to_integer(const Value& number, double (*round)(double)) {
  if (number.is_integer()) return number.integer();
  if (const auto whole = Value(round(number.real())).whole()) return *whole;
  throw ValueError("the number is too large for an integer");
}

Value absolute(Arguments arguments) {
  const Value& number = arguments[0];
  if (!number.is_integer()) return std::abs(number.real());
  return apply(number.integer() < 0 ? Operator::negate : Operator::plus, number);
}

Value product(Arguments arguments) {
  Value total = 1;
  for (const Value& item : arguments[0].list()) total = apply(Operator::multiply, total, item);
  return total;
}

Value finite(double result) {
  if (!std::isfinite(result)) throw ValueError("the function has no finite value for this number");
  return result;
}

Value logarithm(Arguments arguments) {
  Value natural = finite(std::log(arguments[0].real()));
  if (arguments.size() == 1) return natural;
  return apply(Operator::divide, natural, finite(std::log(arguments[1].real())));
}

// Newton's method, since a double's root is inexact beyond 2**53.
Value integer_root(Arguments arguments) {
  const Integer number = arguments[0].integer();
  if (number < 0) throw ValueError("a negative number has no square root");
  if (number < 2) return number;
  Integer root = number / 2;
  while (root > number / root) root = (root + number / root) / 2;
  return root;
}

Integer magnitude(const Value& number) {
  return absolute({&number, 1}).integer();
}

Value common_divisor(Arguments arguments) {
  Integer divisor = 0;
  for (const Value& argument : arguments) {
    for (Integer rest = magnitude(argument); rest != 0;)
      divisor = std::exchange(rest, divisor % rest);
  }
  return divisor;
}

Value common_multiple(Arguments arguments) {
  Value multiple = 1;
  for (const Value& argument : arguments) {
    const Integer shared =
        std::max<Integer>(common_divisor(std::array{multiple, argument}).integer(), 1);
    multiple = apply(Operator::multiply, multiple, magnitude(argument) / shared);
  }
  return multiple;
}

Value sum(Arguments arguments) {
  Value total = 0;
  for (const Value& item : arguments[0].list()) total = apply(Operator::add, total, item);
  return total;
}

Value length(Arguments arguments) {
  return arguments[0].is_text() ? arguments[0].text().size() : arguments[0].list().size();
}

constexpr std::size_t any_number = 255;

constexpr std::array table{
    Function{"abs", 1, 1, absolute},
    Function{"all", 1, 1,
             [](Arguments a) -> Value { return std::ranges::all_of(a[0].list(), &Value::truth); }},
    Function{"any", 1, 1,
             [](Arguments a) -> Value { return std::ranges::any_of(a[0].list(), &Value::truth); }},
    Function{"bool", 1, 1, [](Arguments a) -> Value { return a[0].truth(); }},
    Function{"ceil", 1, 1, [](Arguments a) { return to_integer(a[0], ::ceil); }},
    Function{"ceil_div", 2, 2, ceil_div},
    Function{"exp", 1, 1, [](Arguments a) { return finite(std::exp(a[0].real())); }},
    Function{"float", 1, 1, [](Arguments a) -> Value { return a[0].real(); }},
    Function{"floor", 1, 1, [](Arguments a) { return to_integer(a[0], ::floor); }},
    Function{"gcd", 1, any_number, common_divisor},
    Function{"int", 1, 1, [](Arguments a) { return to_integer(a[0], ::trunc); }},
    Function{"isqrt", 1, 1, integer_root},
    Function{"lcm", 1, any_number, common_multiple},
    Function{"len", 1, 1, length},
    Function{"list", 1, 1, [](Arguments a) -> Value { return a[0].list(); }},
    Function{"log", 1, 2, logarithm},
    Function{"log10", 1, 1, [](Arguments a) { return finite(std::log10(a[0].real())); }},
    Function{"log2", 1, 1, [](Arguments a) { return finite(std::log2(a[0].real())); }},
    Function{"max", 1, any_number, [](Arguments a) { return extreme(a, Operator::greater); }},
    Function{"min", 1, any_number, [](Arguments a) { return extreme(a, Operator::less); }},
    Function{"pow", 2, 2, [](Arguments a) { return apply(Operator::power, a[0], a[1]); }},
    Function{"prod", 1, 1, product},
    Function{"range", 1, 3, range},
    Function{"round", 1, 1, [](Arguments a) { return to_integer(a[0], ::nearbyint); }},
    Function{"sqrt", 1, 1, [](Arguments a) { return finite(std::sqrt(a[0].real())); }},
    Function{"sum", 1, 1, sum},
    Function{"trunc", 1, 1, [](Arguments a) { return to_integer(a[0], ::trunc); }},
};

}  // namespace

std::span<const Function> functions() {
  return table;
}

}  // namespace warptune

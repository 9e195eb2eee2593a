#include "tuner/results/cpp_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/expression/syntax.hpp"
#include "core/support/text.hpp"

namespace warptune {

const std::string_view cpp_arithmetic = R"(
template <typename Number>
constexpr Number divisor(Number b, bool& ok) {
  ok = ok && b != 0;
  return b != 0 ? b : 1;
}
constexpr long long floor_of(double a) {
  const auto whole = static_cast<long long>(a);
  return static_cast<double>(whole) > a ? whole - 1 : whole;
}
constexpr long long floor_div(long long a, long long b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
constexpr long long modulo(long long a, long long b) { return a - floor_div(a, b) * b; }
constexpr long long power(long long a, long long b, bool& ok) {
  ok = ok && b >= 0 && b < 63;
  long long result = 1;
  for (; ok && b > 0; --b) result *= a;
  return result;
}
constexpr long long gcd(long long a, long long b) { return b != 0 ? gcd(b, a % b) : a < 0 ? -a : a; }
template <typename Number>
constexpr Number least(Number a, Number b) { return b < a ? b : a; }
template <typename Number>
constexpr Number greatest(Number a, Number b) { return b > a ? b : a; }
)";

namespace {

class CppWriter {
 public:
  CppWriter(const Expression& expression, const Space& space, const Bindings& bindings,
            const CppStruct& problem)
      : expression_(expression), space_(space), bindings_(bindings), problem_(problem) {}

  using Type = CppStruct::Type;
  /// A boolean is written as an integer.
  struct Code {
    std::string text;
    Type type = Type::integer;
  };

  Code write(const SyntaxNode& node) {
    if (!reads_problem(node)) return constant(node);
    switch (node.kind) {
      case Kind::variable: {
        const auto& member =
            problem_.member(space_.problem[node.slot - space_.first_problem_slot()].name);
        const std::string name = "problem." + member.identifier;
        return member.type == Type::boolean ? truth(name) : Code{name, member.type};
      }
      case Kind::unary: return unary(node.operators[0], number(node.children[0]));
      case Kind::binary:
        return binary(node.operators[0], number(node.children[0]), number(node.children[1]));
      case Kind::comparison: return chain(node);
      case Kind::all_of:
      case Kind::any_of: return logical(node);
      case Kind::conditional:
        return choice(number(node.children[1]), number(node.children[0]), number(node.children[2]));
      case Kind::call: return call(node);
      default: refuse();
    }
  }

  Code number(const SyntaxNode& node) {
    Code code = write(node);
    if (code.type == Type::text) refuse();
    return code;
  }

 private:
  using Kind = SyntaxNode::Kind;

  [[noreturn]] void refuse() const {
    expression_.where().fail(
        fmt::format("'{}' cannot be written as C++ for a header", expression_.text()),
        "Where it uses the problem, keep to arithmetic, comparisons, 'in' with "
        "a fixed list, and abs, min, max, gcd, ceil_div, ceil, floor and int.");
  }

  [[nodiscard]] bool reads_problem(const SyntaxNode& node) const {
    if (node.kind == Kind::variable)
      return node.slot >= space_.first_problem_slot() && node.slot < space_.first_parameter_slot();
    return std::ranges::any_of(node.children,
                               [&](const SyntaxNode& child) { return reads_problem(child); });
  }

  [[nodiscard]] Code literal(const Value& value) const {
    if (value.is_text()) return {cpp_string(value.text()), Type::text};
    if (value.is_list() || std::abs(value.real()) >= 0x1p63) refuse();
    if (!value.is_integer()) return {fmt::format("({})", value.repr()), Type::real};
    return {fmt::format(fmt::runtime(value.integer() < 0 ? "({}LL)" : "{}LL"),
                        Value(value.integer()).str())};
  }

  [[nodiscard]] Code constant(const SyntaxNode& node) const {
    try {
      return literal(evaluate_part(node, bindings_));
    } catch (const ValueError&) {
      return {"(ok = false, 0LL)"};
    }
  }

  static Code truth(const std::string& condition) {
    return {fmt::format("({} ? 1LL : 0LL)", condition)};
  }
  static std::string as_real(const Code& code) {
    return code.type == Type::real ? code.text : fmt::format("static_cast<double>({})", code.text);
  }
  /// Both of one type.
  static std::pair<Code, Code> alike(const Code& a, const Code& b) {
    if (a.type == b.type) return {a, b};
    return {{as_real(a), Type::real}, {as_real(b), Type::real}};
  }
  static Code choice(const Code& condition, const Code& yes, const Code& no) {
    const auto [a, b] = alike(yes, no);
    return {fmt::format("({} != 0 ? {} : {})", condition.text, a.text, b.text), a.type};
  }

  [[nodiscard]] Code unary(Operator op, const Code& a) const {
    if (op == Operator::logical_not) return truth(a.text + " == 0");
    if (op == Operator::invert && a.type == Type::real) refuse();
    return {fmt::format("({}{})",
                        op == Operator::negate   ? "-"
                        : op == Operator::invert ? "~"
                                                 : "",
                        a.text),
            a.type};
  }

  [[nodiscard]] Code binary(Operator op, const Code& left, const Code& right) const {
    static const std::map<Operator, std::string_view> any_number{{Operator::add, "({} + {})"},
                                                                 {Operator::subtract, "({} - {})"},
                                                                 {Operator::multiply, "({} * {})"}};
    static const std::map<Operator, std::string_view> integers{
        {Operator::floor_divide, "detail::floor_div({}, detail::divisor({}, ok))"},
        {Operator::modulo, "detail::modulo({}, detail::divisor({}, ok))"},
        {Operator::power, "detail::power({}, {}, ok)"},
        {Operator::shift_left, "({} * detail::power(2, {}, ok))"},
        {Operator::shift_right, "detail::floor_div({}, detail::power(2, {}, ok))"},
        {Operator::bit_and, "({} & {})"},
        {Operator::bit_or, "({} | {})"},
        {Operator::bit_xor, "({} ^ {})"}};
    if (op == Operator::divide)
      return {fmt::format("({} / detail::divisor({}, ok))", as_real(left), as_real(right)),
              Type::real};
    const auto [a, b] = alike(left, right);
    const auto& patterns = any_number.contains(op) || a.type == Type::real ? any_number : integers;
    if (!patterns.contains(op)) refuse();
    return {fmt::format(fmt::runtime(patterns.at(op)), a.text, b.text), a.type};
  }

  [[nodiscard]] std::string compare(Operator op, const Code& left, const Code& right) const {
    static const std::map<Operator, std::string_view> signs{
        {Operator::equal, "=="},      {Operator::not_equal, "!="}, {Operator::less, "<"},
        {Operator::less_equal, "<="}, {Operator::greater, ">"},    {Operator::greater_equal, ">="}};
    if (left.type != Type::text && right.type != Type::text) {
      const auto [a, b] = alike(left, right);
      return fmt::format("{} {} {}", a.text, signs.at(op), b.text);
    }
    if (op != Operator::equal && op != Operator::not_equal) refuse();
    if (left.type != right.type) return op == Operator::equal ? "false" : "true";
    return fmt::format("detail::mismatch({}, {}) {} 1", left.text, right.text, signs.at(op));
  }

  Code chain(const SyntaxNode& node) {
    std::vector<std::string> links;
    for (std::size_t i = 0; i < node.operators.size(); ++i) {
      const Operator op = node.operators[i];
      const Code left = write(node.children[i]);
      const SyntaxNode& right = node.children[i + 1];
      if (op != Operator::in && op != Operator::not_in) {
        links.push_back(compare(op, left, write(right)));
        continue;
      }
      std::vector<std::string> equalities{"false"};
      if (right.kind == Kind::list) {
        for (const SyntaxNode& item : right.children)
          equalities.push_back(compare(Operator::equal, left, write(item)));
      } else {
        const Value list = reads_problem(right) ? Value() : evaluate_part(right, bindings_);
        if (!list.is_list()) refuse();
        for (const Value& item : list.list())
          equalities.push_back(compare(Operator::equal, left, literal(item)));
      }
      links.push_back(
          fmt::format("{}({})", op == Operator::in ? "" : "!", join(equalities, " || ")));
    }
    return truth(join(links, " && "));
  }

  // `and` and `or` give the operand that decided.
  Code logical(const SyntaxNode& node) {
    Code result = number(node.children.back());
    for (auto child = node.children.rbegin() + 1; child != node.children.rend(); ++child) {
      const Code first = number(*child);
      result =
          node.kind == Kind::all_of ? choice(first, result, {"0LL"}) : choice(first, first, result);
    }
    return result;
  }

  Code call(const SyntaxNode& node) {
    const std::string_view name = node.function->name;
    std::vector<Code> arguments;
    for (const SyntaxNode& child : node.children) arguments.push_back(number(child));
    Code result = arguments[0];
    const auto negated = [&](const Code& code) { return unary(Operator::negate, code); };
    const auto floor_of = [](const Code& code) {
      return code.type == Type::real ? Code{fmt::format("detail::floor_of({})", code.text)} : code;
    };
    if (name == "ceil_div")
      return negated(binary(Operator::floor_divide, negated(result), arguments[1]));
    if (name == "pow") return binary(Operator::power, result, arguments[1]);
    if (name == "floor") return floor_of(result);
    if (name == "ceil") return negated(floor_of(negated(result)));
    if (name == "int" || name == "trunc")
      return {fmt::format("static_cast<long long>({})", result.text)};
    if (name == "float") return {as_real(result), Type::real};
    if (name == "bool") return truth(result.text + " != 0");
    if (name == "abs") arguments.push_back(negated(result));
    const std::string_view helper = name == "min" ? "least" : name == "gcd" ? "gcd" : "greatest";
    if (name != "min" && name != "max" && name != "abs" && name != "gcd") refuse();
    for (std::size_t i = 1; i < arguments.size(); ++i) {
      const auto [a, b] = alike(result, arguments[i]);
      result = {fmt::format("detail::{}({}, {})", helper, a.text, b.text), a.type};
    }
    return result;
  }

  const Expression& expression_;
  const Space& space_;
  const Bindings& bindings_;
  const CppStruct& problem_;
};

}  // namespace

std::string cpp_expression(const Expression& expression, const Space& space,
                           const Bindings& bindings, const CppStruct& problem) {
  try {
    return CppWriter(expression, space, bindings, problem).number(expression.syntax().root).text;
  } catch (const ValueError& error) {
    expression.fail(bindings, error.what());
  }
}

}  // namespace warptune

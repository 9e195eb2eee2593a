#include "tuner/results/cpp_struct.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/support/text.hpp"
#include "tuner/results/cpp_names.hpp"

namespace warptune {

std::string cpp_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

CppStruct::CppStruct(const std::vector<Settings>& rows) {
  for (const Setting& setting : rows[0].items) {
    const auto all = [&](const auto& test) {
      return std::ranges::all_of(
          rows, [&](const Settings& row) { return test(*row.find(setting.name)); });
    };
    Type type = Type::text;
    if (all([](const Value& value) { return value.is_number() && std::isfinite(value.real()); }))
      type = Type::real;
    if (all([](const Value& value) { return value.is_integer(); })) type = Type::integer;
    if (all([](const Value& value) { return value.kind() == Value::Kind::boolean; }))
      type = Type::boolean;
    members_.push_back({setting.name, cpp_identifier(setting.name, identifiers_), type});
  }
}

const CppStruct::Member& CppStruct::member(const std::string& name) const {
  return *std::ranges::find(members_, name, &Member::name);
}

std::string CppStruct::Member::literal(const Value& value) const {
  if (type == Type::text) return cpp_string(value.str());
  if (type == Type::boolean) return value.truth() ? "true" : "false";
  return (type == Type::real ? Value(value.real()) : Value(value.integer())).str();
}

std::string CppStruct::definition(std::string_view name) const {
  constexpr std::array types{"bool", "long long", "double", "const char*"};
  std::string text = fmt::format("struct {} {{\n", name);
  for (const Member& member : members_)
    text += fmt::format("  {} {};\n", types.at(static_cast<std::size_t>(member.type)),
                        member.identifier);
  return text + "};\n";
}

std::string CppStruct::initialiser(const Settings& row) const {
  std::vector<std::string> literals;
  for (const Member& member : members_) literals.push_back(member.literal(*row.find(member.name)));
  return "{" + join(literals, ", ") + "}";
}

std::string CppStruct::distance() const {
  std::vector<std::string> factors;
  factors.reserve(members_.size());
  for (const Member& member : members_) {
    factors.push_back(fmt::format(
        "detail::{0}(a.{1}, b.{1})",
        member.type == Type::text || member.type == Type::boolean ? "mismatch" : "ratio",
        member.identifier));
  }
  return factors.empty() ? "1" : join(factors, " * ");
}

}  // namespace warptune

#include "tuner/results/winners_header.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/support/text.hpp"
#include "tuner/results/cpp_names.hpp"

namespace warptune {
namespace {

std::string cpp_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\' && c != '?';
    literal +=
        is_plain ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

/// The members of a struct, each of the narrowest type that holds all its values.
class CppStruct {
 public:
  explicit CppStruct(const std::vector<Settings>& rows) {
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

  [[nodiscard]] const std::set<std::string>& identifiers() const { return identifiers_; }

  [[nodiscard]] std::string definition(std::string_view name) const {
    constexpr std::array types{"bool", "long long", "double", "const char*"};
    std::string text = fmt::format("struct {} {{\n", name);
    for (const Member& member : members_)
      text += fmt::format("  {} {};\n", types.at(static_cast<std::size_t>(member.type)),
                          member.identifier);
    return text + "};\n";
  }

  [[nodiscard]] std::string initialiser(const Settings& row) const {
    std::vector<std::string> literals;
    for (const Member& member : members_) {
      const Value& value = *row.find(member.name);
      if (member.type == Type::text) literals.push_back(cpp_string(value.str()));
      if (member.type == Type::real) literals.push_back(Value(value.real()).str());
      if (member.type == Type::integer) literals.push_back(Value(value.integer()).str());
      if (member.type == Type::boolean) literals.emplace_back(value.truth() ? "true" : "false");
    }
    return "{" + join(literals, ", ") + "}";
  }

  /// The body of a function that tells how far apart `a` and `b` are: 1 where they are equal.
  [[nodiscard]] std::string distance() const {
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

 private:
  enum class Type : std::uint8_t { boolean, integer, real, text };
  struct Member {
    std::string name;
    std::string identifier;
    Type type;
  };
  std::vector<Member> members_;
  std::set<std::string> identifiers_;
};

constexpr std::string_view header_preamble =
    R"(// Winners by device, written by 'warptune export'. It needs C++17 and nothing else.
#pragma once

#ifndef WARPTUNE_WINNERS_DETAIL
#define WARPTUNE_WINNERS_DETAIL
namespace warptune_winners::detail {
constexpr double unlike = 1e30;
constexpr double mismatch(bool a, bool b) { return a == b ? 1 : unlike; }
constexpr double mismatch(const char* a, const char* b) {
  for (; *a != 0 && *a == *b; ++a) ++b;
  return *a == *b ? 1 : unlike;
}
template <typename Number>
constexpr double ratio(Number a, Number b) {
  if (a == b) return 1;
  const double low = static_cast<double>(a < b ? a : b), high = static_cast<double>(a < b ? b : a);
  return low > 0 ? high / low : 1 + high - low;
}
}  // namespace warptune_winners::detail
#endif
)";

constexpr std::string_view header_lookup = R"(
/// The winner on the device of this name whose problem is nearest on a logarithmic scale, or null.
/// Unlike the launcher, this checks no constraint at a size that was not tuned.
constexpr const Winner* find(const char* device, const Problem& problem = winners[0].problem) {
  const Winner* nearest = nullptr;
  for (const Winner& winner : winners) {
    if (detail::mismatch(winner.device, device) != 1) continue;
    if (!nearest || distance(winner.problem, problem) < distance(nearest->problem, problem)) {
      nearest = &winner;
    }
  }
  return nearest;
}
)";

void require_same_names(const std::vector<Settings>& rows,
                        const std::vector<const ResultSet*>& sets, std::string_view what) {
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (std::ranges::is_permutation(rows[i].items, rows[0].items, {}, &Setting::name,
                                    &Setting::name))
      continue;
    throw InputError(fmt::format(
        "{} and {} have different {}, so one header cannot hold both. Choose with --device.",
        sets[0]->origin, sets[i]->origin, what));
  }
}

std::string header_namespace(const std::string& name, const std::vector<const ResultSet*>& sets) {
  std::vector<Settings> problems;
  std::vector<Settings> configs;
  std::vector<const Record*> winners;
  for (const ResultSet* set : sets) {
    const Record& best = *set->ranked()[0];
    if (set->objective != "time")
      throw InputError(fmt::format("{} has no times, which a header states", set->origin));
    problems.push_back(set->problem());
    configs.push_back(set->config_at(best.point));
    winners.push_back(&best);
  }
  require_same_names(problems, sets, "problem dimensions");
  require_same_names(configs, sets, "parameters");
  const CppStruct problem(problems);
  const CppStruct config(configs);
  std::string rows;
  std::set<std::string> keys;
  for (std::size_t i = 0; i < sets.size(); ++i) {
    const std::string key =
        cpp_string(sets[i]->device_name) + ", " + problem.initialiser(problems[i]);
    if (!keys.insert(key).second)
      throw InputError(
          fmt::format("a header knows a device by its name, and {} has two winners for {}. Choose "
                      "with --device.",
                      sets[i]->device_name, sets[i]->describe()));
    rows += fmt::format("    {{{}, {}, {:.6g}}},{}\n", key, config.initialiser(configs[i]),
                        *winners[i]->score,
                        sets[i]->has_verified(*winners[i]) ? "" : "  // not verified");
  }
  const std::string code =
      fmt::format(R"(
namespace warptune_winners::{0} {{

{1}
{2}
struct Winner {{
  const char* device;
  Problem problem;
  Config config;
  double time_ms;
}};

inline constexpr Winner winners[] = {{
{3}}};

constexpr double distance([[maybe_unused]] const Problem& a, [[maybe_unused]] const Problem& b) {{
  return {4};
}}
{5}
}}  // namespace warptune_winners::{0}
)",
                  name, problem.definition("Problem"), config.definition("Config"), rows,
                  problem.distance(), header_lookup);
  std::set<std::string> identifiers{name};
  for (const CppStruct* members : {&problem, &config})
    identifiers.insert(members->identifiers().begin(), members->identifiers().end());
  return shielded_from_macros(code, identifiers);
}

}  // namespace

std::string write_winners_header(std::span<const ResultSet> sets) {
  std::map<std::string, std::vector<const ResultSet*>> by_title;
  for (const ResultSet& set : sets) {
    if (!set.ranked().empty()) by_title[set.title()].push_back(&set);
  }
  if (by_title.empty()) throw InputError("none of these results is valid, so there is no winner");
  std::string text(header_preamble);
  std::set<std::string> taken;
  for (const auto& [title, members] : by_title)
    text += header_namespace(cpp_identifier(title.empty() ? "kernel" : title, taken), members);
  return text;
}

}  // namespace warptune

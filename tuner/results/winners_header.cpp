#include "tuner/results/winners_header.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <set>

#include "core/support/text.hpp"
#include "tuner/results/cpp_expression.hpp"
#include "tuner/results/cpp_names.hpp"
#include "tuner/results/dispatcher_header.hpp"

namespace warptune {
namespace {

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

constexpr std::string_view dispatch_preamble = R"(
#ifndef WARPTUNE_DISPATCH_DETAIL
#define WARPTUNE_DISPATCH_DETAIL
namespace warptune_winners::detail {{
/// A feature of 0 marks a leaf, whose target is its ranking.
struct Node {{
  int feature;
  int target;
  double threshold;
}};
constexpr double alignment(double size) {{
  const auto whole = static_cast<long long>(size < 1 ? 1 : size);
  return static_cast<double>(whole & -whole);
}}
template <typename Number>
constexpr bool is_within(Number size, long long low, long long high) {{
  return static_cast<long long>(size) >= low && static_cast<long long>(size) <= high;
}}{}}}  // namespace warptune_winners::detail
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

std::string write_winners_header(std::span<const ResultSet> sets,
                                 std::span<const Dispatcher> dispatchers,
                                 const std::shared_ptr<const Space>& space) {
  std::map<std::string, std::vector<const Dispatcher*>> dispatched;
  for (const Dispatcher& dispatcher : dispatchers)
    dispatched[dispatcher.run_identity.space].push_back(&dispatcher);
  std::map<std::string, std::vector<const ResultSet*>> by_title;
  for (const ResultSet& set : sets) {
    if (!set.ranked().empty() && !dispatched.contains(set.title()))
      by_title[set.title()].push_back(&set);
  }
  if (by_title.empty() && dispatched.empty())
    throw InputError("none of these results is valid, so there is no winner");
  std::string text(header_preamble);
  std::set<std::string> taken;
  for (const auto& [title, members] : by_title)
    text += header_namespace(cpp_identifier(title.empty() ? "kernel" : title, taken), members);
  if (!dispatched.empty()) text += fmt::format(dispatch_preamble, cpp_arithmetic);
  for (const auto& [title, members] : dispatched)
    text += dispatcher_namespace(cpp_identifier(title, taken), members, space);
  return text;
}

}  // namespace warptune

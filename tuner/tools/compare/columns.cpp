#include "tuner/tools/compare/columns.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <functional>
#include <set>

#include "core/support/text.hpp"

namespace warptune {
namespace {

// Two caches of one machine, from before and after a change, may each hold other devices too.
std::size_t sole_common_device(const ResultSource& source, const std::vector<ResultSource>& all) {
  std::vector<std::size_t> common;
  for (std::size_t i = 0; i < source.devices.size(); ++i) {
    const DeviceResults& device = source.devices[i];
    const auto holds_it = [&](const ResultSource& other) {
      return std::ranges::any_of(other.devices, [&](const DeviceResults& theirs) {
        return theirs.name == device.name && (theirs.identity.empty() || device.identity.empty() ||
                                              theirs.identity == device.identity);
      });
    };
    if (std::ranges::all_of(all, holds_it)) common.push_back(i);
  }
  if (common.size() == 1) return common[0];
  throw InputError(
      fmt::format("{} holds several devices: {}. Choose one with --device, or name its folder.",
                  source.argument, list_of(source.devices)));
}

std::string without_maker(std::string name) {
  for (const std::string_view word :
       {"NVIDIA ", "GeForce ", "Tesla ", "AMD ", "Radeon ", "Instinct "}) {
    if (name.starts_with(word) && name.size() > word.size()) name.erase(0, word.size());
  }
  return name;
}

Value::List significant_sizes(const ResultSet& set) {
  Value::List sizes = set.sizes;
  while (sizes.size() > 1 && sizes.back() == Value(1)) sizes.pop_back();
  return sizes;
}

bool same_name(const ResultSet& a, const ResultSet& b) {
  return (!a.title().empty() && a.title() == b.title()) ||
         (!a.function.empty() && a.function == b.function);
}

bool same_kernel(const ResultSet& a, const ResultSet& b) {
  if (a.run_identity && b.run_identity) return a.space == b.space;
  return (a.title().empty() || b.title().empty() || same_name(a, b)) && share_parameters(a, b);
}

bool same_problem(const ResultSet& a, const ResultSet& b) {
  if (a.run_identity && b.run_identity)
    return a.run_identity->problem.key() == b.run_identity->problem.key();
  return significant_sizes(a) == significant_sizes(b);
}

/// How readily a set joins another, from the best reason on.
enum class Kinship { same, size_unknown, named_one_by_one };

bool is_lone_file(const DeviceResults& column) {
  return column.cache.empty() && column.sets.size() == 1;
}

bool may_join(const AlignedSets& aligned, const std::vector<DeviceResults>& columns,
              std::size_t column, const ResultSet& set, Kinship kinship) {
  if (aligned[column] != nullptr) return false;
  for (std::size_t i = 0; i < aligned.size(); ++i) {
    if (aligned[i] == nullptr) continue;
    const ResultSet& other = *aligned[i];
    const bool alike = same_kernel(set, other);
    if (alike && same_problem(set, other)) return true;
    if (kinship == Kinship::size_unknown && alike && (set.sizes.empty() || other.sizes.empty()))
      return true;
    // Whoever names two files means them to be compared, whatever their headers say.
    if (kinship == Kinship::named_one_by_one && is_lone_file(columns[i]) &&
        is_lone_file(columns[column]) && (same_name(set, other) || share_parameters(set, other)))
      return true;
  }
  return false;
}

void require_common_kernel(const std::vector<DeviceResults>& columns,
                           const std::vector<AlignedSets>& alignments) {
  const auto is_shared = [](const AlignedSets& aligned) {
    return std::ranges::count(aligned, nullptr) + 1 < std::ssize(aligned);
  };
  if (std::ranges::any_of(alignments, is_shared)) return;
  std::vector<std::string> holdings;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    std::set<std::string> kernels;
    for (const ResultSet& set : columns[i].sets) {
      kernels.insert(set.run_identity
                         ? set.space
                         : fmt::format("{} with {}", set.title().empty() ? "a kernel" : set.title(),
                                       join(set.names, ", ")));
      for (std::size_t k = 0; k < i; ++k) {
        if (std::ranges::any_of(columns[k].sets,
                                [&](const ResultSet& other) { return same_kernel(set, other); }))
          return;
      }
    }
    if (!kernels.empty())
      holdings.push_back(fmt::format("{} holds {}", columns[i].argument,
                                     join({kernels.begin(), kernels.end()}, ", ")));
  }
  if (holdings.size() > 1)
    throw InputError(fmt::format("these have no kernel in common: {}", join(holdings, "; ")));
}

}  // namespace

std::vector<DeviceResults> choose_columns(std::vector<ResultSource> sources) {
  if (sources.size() == 1) {
    if (sources[0].devices.size() > 1) return std::move(sources[0].devices);
    throw InputError(fmt::format(
        "{} holds one device, and a diff takes two or more. 'warptune report' shows one.",
        sources[0].argument));
  }
  std::vector<std::size_t> chosen;
  chosen.reserve(sources.size());
  for (const ResultSource& source : sources)
    chosen.push_back(source.devices.size() == 1 ? 0 : sole_common_device(source, sources));
  std::vector<DeviceResults> columns;
  for (std::size_t i = 0; i < sources.size(); ++i)
    columns.push_back(std::move(sources[i].devices[chosen[i]]));
  return columns;
}

std::vector<std::string> labels_of(const std::vector<DeviceResults>& columns) {
  const auto short_name = [](const DeviceResults& column) { return without_maker(column.name); };
  const auto last_part = [](const DeviceResults& column) {
    const fs::path path = fs::path(column.argument).lexically_normal();
    return (path.has_filename() ? path : path.parent_path()).filename().string();
  };
  const auto identity = [](const DeviceResults& column) { return column.identity; };
  const std::array<std::function<std::string(const DeviceResults&)>, 3> namings{
      short_name, last_part, identity};
  std::vector<std::string> labels;
  for (const DeviceResults& column : columns) {
    const auto* distinct = std::ranges::find_if(namings, [&](const auto& naming) {
      return !naming(column).empty() && std::ranges::count(columns, naming(column), naming) == 1;
    });
    std::string label = distinct != namings.end() ? (*distinct)(column) : short_name(column);
    if (distinct == namings.end() || std::ranges::count(labels, label) > 0)
      label += fmt::format(" #{}", labels.size() + 1);
    labels.push_back(std::move(label));
  }
  return labels;
}

std::vector<AlignedSets> align_sets(const std::vector<DeviceResults>& columns) {
  std::vector<AlignedSets> alignments;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    std::vector<const ResultSet*> waiting;
    for (const ResultSet& set : columns[column].sets) waiting.push_back(&set);
    for (const Kinship kinship :
         {Kinship::same, Kinship::size_unknown, Kinship::named_one_by_one}) {
      std::erase_if(waiting, [&](const ResultSet* set) {
        const auto home = std::ranges::find_if(alignments, [&](const AlignedSets& aligned) {
          return may_join(aligned, columns, column, *set, kinship);
        });
        if (home != alignments.end()) (*home)[column] = set;
        return home != alignments.end();
      });
    }
    for (const ResultSet* set : waiting)
      alignments.emplace_back(columns.size(), nullptr)[column] = set;
  }
  require_common_kernel(columns, alignments);
  return alignments;
}

std::vector<std::string> other_work(const ResultSet& first, const ResultSet& set) {
  std::vector<std::string> found;
  if (!set.title().empty() && !first.title().empty() && !same_name(first, set)) {
    found.push_back(fmt::format("the kernel is {}, not {}", set.title(), first.title()));
  }
  if (!set.sizes.empty() && !first.sizes.empty() && !same_problem(first, set)) {
    found.push_back(fmt::format("the problem is {}, not {}", set.problem().describe(),
                                first.problem().describe()));
  }
  if (set.objective != first.objective)
    found.push_back(fmt::format("it is ranked by {}, not by {}", set.objective, first.objective));
  return found;
}

const ResultSet& leader_of(const AlignedSets& aligned) {
  return *std::ranges::max(aligned, {}, [](const ResultSet* set) {
    return set == nullptr ? std::tuple(false, false, false)
                          : std::tuple(true, set->run_identity.has_value(), !set->title().empty());
  });
}

}  // namespace warptune

// Which sets of different columns are for the same kernel and problem.

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <map>
#include <set>

#include "core/support/text.hpp"
#include "tuner/tools/compare/columns.hpp"

namespace warptune {
namespace {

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

/// Narrows down which alignments a set may join, so that it need not be set against them all.
class AlignmentIndex {
 public:
  void add(const ResultSet& set, std::size_t alignment) {
    if (set.run_identity) own_by_problem_[problem_key(set)].insert(alignment);
    (set.run_identity ? own_by_sizes_ : foreign_by_sizes_)[sizes_key(set)].insert(alignment);
    count_ = std::max(count_, alignment + 1);
  }

  /// In their order.
  std::set<std::size_t> candidates(const ResultSet& set, Kinship kinship) {
    std::set<std::size_t> found;
    if (kinship == Kinship::named_one_by_one ||
        (kinship == Kinship::size_unknown && set.sizes.empty())) {
      for (std::size_t i = 0; i < count_; ++i) found.insert(i);
      return found;
    }
    const std::string sizes = kinship == Kinship::same ? sizes_key(set) : std::string();
    const bool by_problem = kinship == Kinship::same && set.run_identity;
    found = by_problem ? own_by_problem_[problem_key(set)] : own_by_sizes_[sizes];
    found.insert(foreign_by_sizes_[sizes].begin(), foreign_by_sizes_[sizes].end());
    return found;
  }

 private:
  static std::string problem_key(const ResultSet& set) {
    return set.space + '/' + set.run_identity->problem.key();
  }
  static std::string sizes_key(const ResultSet& set) {
    std::string key;
    for (const Value& size : significant_sizes(set)) key += loosely(size) + ',';
    return key;
  }

  using Alignments = std::map<std::string, std::set<std::size_t>>;
  Alignments own_by_problem_;
  Alignments own_by_sizes_;
  Alignments foreign_by_sizes_;
  std::size_t count_ = 0;
};

// One set for all of a kernel's sizes that same_kernel() cannot tell apart.
std::vector<const ResultSet*> distinct_kernels(const DeviceResults& column) {
  std::set<std::vector<std::string>> seen;
  std::vector<const ResultSet*> kernels;
  for (const ResultSet& set : column.sets) {
    std::vector<std::string> key{set.run_identity ? "own" : "", set.space, set.function};
    for (std::size_t i = 0; i < set.names.size(); ++i)
      key.push_back((set.values[i].size() > 1 ? "+" : "-") + set.names[i]);
    if (seen.insert(std::move(key)).second) kernels.push_back(&set);
  }
  return kernels;
}

void require_common_kernel(const std::vector<DeviceResults>& columns,
                           const std::vector<AlignedSets>& alignments) {
  const auto is_shared = [](const AlignedSets& aligned) {
    return std::ranges::count(aligned, nullptr) + 1 < std::ssize(aligned);
  };
  if (std::ranges::any_of(alignments, is_shared)) return;
  std::vector<std::string> holdings;
  std::vector<const ResultSet*> earlier;
  for (const DeviceResults& column : columns) {
    std::set<std::string> kernels;
    const std::vector<const ResultSet*> held = distinct_kernels(column);
    for (const ResultSet* kernel : held) {
      const ResultSet& set = *kernel;
      kernels.insert(set.run_identity
                         ? set.space
                         : fmt::format("{} with {}", set.title().empty() ? "a kernel" : set.title(),
                                       join(set.names, ", ")));
      if (std::ranges::any_of(earlier,
                              [&](const ResultSet* other) { return same_kernel(set, *other); }))
        return;
    }
    earlier.insert(earlier.end(), held.begin(), held.end());
    if (!kernels.empty())
      holdings.push_back(fmt::format("{} holds {}", column.argument,
                                     join({kernels.begin(), kernels.end()}, ", ")));
  }
  if (holdings.size() > 1)
    throw InputError(fmt::format("these have no kernel in common: {}", join(holdings, "; ")));
}

}  // namespace

std::vector<AlignedSets> align_sets(const std::vector<DeviceResults>& columns) {
  std::vector<AlignedSets> alignments;
  AlignmentIndex index;
  for (std::size_t column = 0; column < columns.size(); ++column) {
    std::vector<const ResultSet*> waiting;
    for (const ResultSet& set : columns[column].sets) waiting.push_back(&set);
    for (const Kinship kinship :
         {Kinship::same, Kinship::size_unknown, Kinship::named_one_by_one}) {
      if (kinship == Kinship::named_one_by_one && !is_lone_file(columns[column])) continue;
      std::erase_if(waiting, [&](const ResultSet* set) {
        for (const std::size_t home : index.candidates(*set, kinship)) {
          if (!may_join(alignments[home], columns, column, *set, kinship)) continue;
          alignments[home][column] = set;
          return true;
        }
        return false;
      });
    }
    for (const ResultSet* set : waiting)
      alignments.emplace_back(columns.size(), nullptr)[column] = set;
    for (std::size_t i = 0; i < alignments.size(); ++i) {
      if (const ResultSet* set = alignments[i][column]) index.add(*set, i);
    }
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

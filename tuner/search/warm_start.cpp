#include "tuner/search/warm_start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <set>

#include "tuner/results/cached_sets.hpp"
#include "tuner/results/imports.hpp"
#include "tuner/results/result_file.hpp"
#include "tuner/search/model/warm_start_prior.hpp"

namespace warptune {
namespace {

// Sizes count by their ratio.
double distance_between(const Settings& problem, const Settings& other) {
  double distance = 0;
  for (const auto& [name, value] : problem.items) {
    const Value* theirs = other.find(name);
    if (theirs != nullptr && *theirs == value) continue;
    const bool are_sizes = theirs != nullptr && theirs->is_number() && value.is_number() &&
                           theirs->real() > 0 && value.real() > 0;
    distance += are_sizes ? std::abs(std::log2(theirs->real() / value.real())) : 4;
  }
  return distance;
}

/// Results that have not been read yet, since a cache may hold thousands.
struct Lead {
  EntryFolder folder;
  /// In doublings of the problem's size.
  double distance;
};

std::vector<Lead> leads_for(const CacheLayout& cache, const Instance& instance) {
  constexpr double other_device = 2;
  constexpr double other_source = 1;
  const EntryFolder own = cache.folder_of(instance);
  const auto source_of = [](const EntryFolder& folder) {
    return folder.path.parent_path().filename();
  };
  std::vector<Lead> leads;
  for (const std::string& device : cache.devices()) {
    for (const EntryFolder& folder : cache.folders(device, instance.space().name)) {
      leads.push_back(
          {folder, distance_between(instance.problem(), folder.problem().value_or(Settings{})) +
                       (device == instance.device().identity() ? 0 : other_device) +
                       (source_of(folder) == source_of(own) ? 0 : other_source)});
    }
  }
  std::ranges::stable_sort(leads, {}, &Lead::distance);
  return leads;
}

std::optional<ResultSet> read_if_possible(const EntryFolder& folder) {
  std::vector<std::string> damage;
  try {
    return read_cached_set(folder, damage);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

void WarmStart::add(const ResultSet& set, const Domain& domain) {
  auto prior = WarmStartPrior::from(set, domain);
  if (!prior) return;
  priors.push_back(std::move(prior));
  origins.push_back(set.origin);
}

std::vector<std::string> WarmStart::add_given(std::span<const ResultSet> sets,
                                              const Domain& domain) {
  for (const ResultSet& set : sets) add(set, domain);
  std::vector<std::string> messages;
  for (const ResultSet& set : sets) {
    if (std::ranges::count(origins, set.origin) > 0) continue;
    messages.push_back(
        fmt::format("{} cannot guide this search: none of its valid results has the names and "
                    "values of these parameters",
                    set.origin));
  }
  return messages;
}

void WarmStart::add_from(const CacheLayout& cache, const Instance& instance,
                         const Fingerprint& conditions, const Domain& domain) {
  // Each is an input of the model, whose weight has to be learnt.
  constexpr std::size_t most_of_a_kind = 5;
  // A run with a small budget, or the check of a dispatcher's variant, has seen too little.
  constexpr std::size_t fewest_results_of_a_search = 40;
  const fs::path own = cache.folder_of(instance).path;
  std::size_t most = priors.size() + most_of_a_kind;
  const std::vector<Lead> leads = leads_for(cache, instance);
  // The device is idle meanwhile, so the nearest are read side by side.
  std::vector<std::future<std::optional<ResultSet>>> nearest;
  for (std::size_t i = 0; i < std::min(leads.size(), most_of_a_kind + 1); ++i)
    nearest.push_back(std::async(read_if_possible, leads[i].folder));
  for (std::size_t i = 0; i < leads.size() && priors.size() < most; ++i) {
    const Lead& lead = leads[i];
    const auto set = i < nearest.size() ? nearest[i].get() : read_if_possible(lead.folder);
    if (!set) continue;
    const bool is_comparable = set->run_identity && set->run_identity->conditions == conditions;
    // The search is told these itself.
    if (is_comparable && lead.folder.path == own) continue;
    const std::size_t before = priors.size();
    add(*set, domain);
    has_sibling_prior |= priors.size() > before && is_comparable &&
                         lead.folder.path.parent_path() == own.parent_path() &&
                         set->records.size() >= fewest_results_of_a_search;
  }

  most = priors.size() + most_of_a_kind;
  std::set<std::string> titles{instance.space().name};
  for (const KernelSpec& kernel : instance.space().kernels) titles.insert(kernel.function);
  for (const std::string& title : titles) {
    for (const fs::path& file : imported_files(cache, title)) {
      if (priors.size() == most) return;
      try {
        add(read_result_file(file).at(0), domain);
      } catch (const Error&) {
        continue;
      }
    }
  }
}

std::string describe_ignored_warm_start(const std::string& strategy) {
  return fmt::format("--warm-start guides the strategy auto alone, so {} ignores it", strategy);
}

}  // namespace warptune

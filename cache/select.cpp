#include "cache/select.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "cache/blame.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

auto dissimilarity(const DeviceInfo& a, const DeviceInfo& b) {
  const auto gap = [](std::uint64_t x, std::uint64_t y) { return x > y ? x - y : y - x; };
  return std::tuple(gap(a.compute_capability, b.compute_capability), gap(a.sm_count, b.sm_count),
                    a.name != b.name);
}

std::vector<std::string> differences_between(const RunIdentity& there, const Instance& here) {
  std::vector<std::string> found;
  const auto compare = [&](std::string_view part, const Value& theirs, const Value& ours) {
    if (theirs == ours) return;
    found.push_back(fmt::format("{} is {} there and {} here", part, theirs.repr(), ours.repr()));
  };
  compare("the model", there.device.name, here.device().name);
  compare("the architecture", there.device.architecture, here.device().architecture);
  compare("the multiprocessor count", there.device.sm_count, here.device().sm_count);
  for (const auto& [name, value] : here.problem().items) {
    if (const Value* theirs = there.problem.find(name)) compare(name, *theirs, value);
  }
  return found;
}

}  // namespace

Settings forced_config(const Instance& instance, const Settings& given) {
  Settings config = instance.config_at(instance.written_default());
  for (auto& [name, value] : config.items) {
    if (const Value* forced = given.find(name)) value = *forced;
  }
  auto why = instance.why_excluded(config);
  if (!why) why = instance.why_unfit(config);
  if (!why) return config;
  throw InputError(fmt::format("the forced configuration {} of '{}' cannot run: {}",
                               config.describe(), instance.space().name, *why));
}

/// The search for one problem.
class Selector::ProblemLookup {
 public:
  ProblemLookup(Selector& selector, const Instance& instance, const Refusals& refused)
      : selector_(selector),
        instance_(instance),
        refused_(refused),
        stands_in_(selector.policy_.as_device.starts_with(name_of(instance.device().backend))),
        device_(stands_in_ ? selector.policy_.as_device : instance.device().identity()),
        problem_(folder_name(instance.problem())) {}

  Selection run() {
    if (take_exact() || take_nearest_problem() || take_similar_device()) return selection_;
    selection_.config = default_config(instance_);
    selection_.reason = account() + "; the space's default runs";
    return selection_;
  }

 private:
  struct Found {
    std::shared_ptr<const Entry> entry;
    EntryFolder folder;
  };

  Found load(CacheReader& reader, const std::string& device, const std::string& problem) {
    Found found{nullptr, reader.folder(device, selector_.version_, problem)};
    found.entry = reader.entry(found.folder);
    if (found.entry) reinstate_displaced(found);
    return found;
  }

  // Another space of this name and kernel, with fewer values, may have been tuned since.
  void reinstate_displaced(Found& found) const {
    const auto usable = std::ranges::find_if(
        found.entry->displaced, [&](const Finalist& old) { return !why_unusable(old); });
    if (usable == found.entry->displaced.end()) return;
    Entry amended = *found.entry;
    amended.ranking.insert(amended.ranking.begin(), *usable);
    found.entry = std::make_shared<const Entry>(std::move(amended));
  }

  [[nodiscard]] std::optional<std::string> why_unusable(const Finalist& winner) const {
    try {
      const Settings& config = winner.config;
      if (auto why = instance_.why_excluded(config)) return why;
      const auto refusal =
          refused_.empty() ? refused_.end() : refused_.find(in_order(config).key());
      return refusal != refused_.end() ? refusal->second : instance_.why_unfit(config);
    } catch (const InputError&) {
      return "its launch cannot be computed for this problem";
    }
  }

  [[nodiscard]] Settings in_order(const Settings& config) const {
    Settings ordered;
    for (const Variable& parameter : instance_.space().parameters) {
      ordered.items.push_back({parameter.name, *config.find(parameter.name)});
    }
    return ordered;
  }

  bool take(Found found, Source source, const std::string& reason) {
    const Entry& entry = *found.entry;
    selection_.config = in_order(entry.winner().config);
    selection_.source = source;
    selection_.reason = reason;
    selection_.differences = differences_between(entry.run_identity, instance_);
    if (source != Source::similar_device && !stands_in_) mark_for_retuning(entry);
    selection_.entry = std::move(found.entry);
    selection_.folder = std::move(found.folder);
    return true;
  }

  void mark_for_retuning(const Entry& entry) {
    const Fingerprint& conditions = selector_.conditions_;
    Fingerprint comparable = entry.run_identity.conditions;
    std::erase_if(comparable, [&](const auto& part) { return !conditions.contains(part.first); });
    std::string why = describe_changes(comparable, conditions);
    if (why.empty() && entry.provisional) why = "that run was stopped early";
    if (why.empty() && calls_for_retiming(entry.winner().disturbance))
      why = "it was " + describe(entry.winner().disturbance);
    const bool default_is_reference = instance_.space().reference == Reference::default_config;
    if (why.empty() && default_is_reference && selection_.source == Source::exact &&
        entry.default_config.key() != default_config(instance_).key()) {
      why = "the default, which is the reference, changed";
    }
    selection_.retune = !why.empty();
    if (selection_.retune) selection_.reason += fmt::format("; re-tune it: {}", why);
  }

  [[nodiscard]] std::string run_identity() const {
    const std::string problem = instance_.problem().describe();
    return fmt::format("{}{}{}{}", problem, problem.empty() ? "" : " on ", device_,
                       stands_in_ ? ", which stands in for this device" : "");
  }

  /// Why there is no exact match.
  [[nodiscard]] std::string account() const {
    return (selection_.stale ? "the tuned entry is stale: " + staleness_
                             : "nothing is tuned for " + run_identity()) +
           passed_over_;
  }

  void mark_stale(const std::string& cause) {
    selection_.stale = true;
    staleness_ = cause;
  }

  bool take_exact() {
    for (CacheReader& reader : selector_.readers_) {
      Found found = load(reader, device_, problem_);
      if (!found.entry) continue;
      const Finalist& winner = found.entry->winner();
      if (const auto why = why_unusable(winner)) {
        mark_stale(fmt::format("its winner is {}, and {}", winner.config.describe(), *why));
        continue;
      }
      selection_.stale = false;
      return take(std::move(found), Source::exact, "tuned for " + run_identity());
    }
    if (!selection_.stale) explain_other_kernel();
    return false;
  }

  // Among versions of the kernel, the one with the fewest differences explains the most.
  void explain_other_kernel() {
    const bool any_current = std::ranges::any_of(selector_.readers_, [&](CacheReader& reader) {
      return reader.problems(device_, selector_.version_).first() != nullptr;
    });
    std::string fewest;
    for (CacheReader& reader : selector_.readers_) {
      for (const std::string& version : reader.versions(device_)) {
        if (version == selector_.version_) continue;
        auto entry = reader.entry(reader.folder(device_, version, problem_));
        const std::string* other =
            entry || any_current ? nullptr : reader.problems(device_, version).first();
        if (other != nullptr) entry = reader.entry(reader.folder(device_, version, *other));
        if (!entry) continue;
        const std::string changes = describe_changes(entry->run_identity.kernel, selector_.kernel_);
        if (!changes.empty() && (fewest.empty() || changes.size() < fewest.size()))
          fewest = changes;
      }
    }
    if (!fewest.empty()) mark_stale(fewest);
  }

  std::optional<Found> nearest_on(const std::string& device) {
    struct Candidate {
      double distance;
      CacheReader* reader;
      const std::string* name;
    };
    std::vector<Candidate> candidates;
    for (CacheReader& reader : selector_.readers_) {
      const auto neighbours = reader.problems(device, selector_.version_).neighbours(problem_);
      candidates.reserve(candidates.size() + neighbours.size());
      for (const auto& [distance, name] : neighbours)
        candidates.push_back({distance, &reader, name});
    }
    // The order is total, so that every rank of a job chooses alike. The first nearly always
    // serves, so nothing is sorted.
    const auto nearer = [](const Candidate& a, const Candidate& b) {
      return std::tie(a.distance, a.reader, *a.name) < std::tie(b.distance, b.reader, *b.name);
    };
    for (auto next = candidates.begin(); next != candidates.end(); ++next) {
      std::iter_swap(next, std::min_element(next, candidates.end(), nearer));
      if (device == device_ && *next->name == problem_) continue;
      Found found = load(*next->reader, device, *next->name);
      if (!found.entry) continue;
      const auto why = why_unusable(found.entry->winner());
      if (!why) return found;
      if (passed_over_.empty()) {
        passed_over_ =
            fmt::format("; {} from {}/{} is passed over, as {}",
                        found.entry->winner().config.describe(), device, *next->name, *why);
      }
    }
    return std::nullopt;
  }

  bool take_nearest_problem() {
    auto found = nearest_on(device_);
    if (!found) return false;
    const std::string reason =
        fmt::format("{}; the nearest problem with a valid winner is {}", account(),
                    found->entry->run_identity.problem.describe());
    return take(std::move(*found), Source::nearest_problem, reason);
  }

  bool take_similar_device() {
    const DeviceInfo& here = instance_.device();
    std::set<std::string> others;
    for (CacheReader& reader : selector_.readers_)
      others.insert(reader.devices().begin(), reader.devices().end());
    std::optional<Found> best;
    for (const std::string& device : others) {
      if (device == device_ || !device.starts_with(name_of(here.backend))) continue;
      auto found = nearest_on(device);
      if (!found || found->entry->run_identity.device.is_cpu != here.is_cpu) continue;
      if (!best || dissimilarity(here, found->entry->run_identity.device) <
                       dissimilarity(here, best->entry->run_identity.device)) {
        best = std::move(found);
      }
    }
    if (!best) return false;
    const RunIdentity& prior = best->entry->run_identity;
    const std::string name(trim(prior.device.identity() + " " + prior.problem.describe()));
    const std::string reason = fmt::format("{}; borrowed from {}: {}", account(), name,
                                           join(differences_between(prior, instance_), ", "));
    return take(std::move(*best), Source::similar_device, reason);
  }

  Selector& selector_;
  const Instance& instance_;
  const Refusals& refused_;
  /// An override for one back end leaves a process's devices of the other as they are.
  bool stands_in_;
  std::string device_;
  std::string problem_;
  std::string staleness_;
  std::string passed_over_;
  Selection selection_;
};

std::string name_of(Source source) {
  constexpr std::array names{"exact", "nearest_problem", "similar_device", "default", "forced"};
  return names.at(static_cast<std::size_t>(source));
}

Selector::Selector(const Space& space, Policy policy, Fingerprint conditions)
    : policy_(std::move(policy)),
      conditions_(std::move(conditions)),
      kernel_(kernel_fingerprint(space)),
      version_(digest_of(kernel_)) {
  for (const CacheLayout& cache : policy_.caches)
    readers_.emplace_back(cache, space.name, warnings_);
}

Selection Selector::select(const Instance& instance, const Refusals& refused) {
  if (policy_.forced) {
    Selection forced;
    forced.config = forced_config(instance, *policy_.forced);
    forced.source = Source::forced;
    forced.reason = "the configuration is forced";
    return forced;
  }
  Selection selection = ProblemLookup(*this, instance, refused).run();
  selection.warnings = std::exchange(warnings_, {});
  return selection;
}

void Selector::enforce(const Instance& instance, const Selection& selection) const {
  if (!policy_.strict || selection.source == Source::exact) return;
  throw NotTuned(fmt::format("strict mode needs an exact entry for '{}', and the match is '{}': {}",
                             instance.space().name, name_of(selection.source), selection.reason));
}

Selection select(const CacheLayout& cache, const Instance& instance,
                 const Fingerprint& conditions) {
  return Selector(instance.space(), {{cache}}, conditions).select(instance);
}

}  // namespace warptune

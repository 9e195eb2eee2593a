#include "cache/select.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "cache/blame.hpp"
#include "core/space/caller.hpp"
#include "core/space/empty_problem.hpp"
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
        problem_(folder_name(instance.problem())),
        lender_(selector.readers_, {device_, selector.version_, problem_}, instance, refused) {}

  Selection run() {
    if (!take_dispatched() && !take_exact() && !take_nearest_problem() && !take_similar_device())
      take_default();
    return selection_;
  }

 private:
  void take_default() {
    selection_.config = default_config(instance_);
    selection_.reason = account() + "; the space's default runs";
    const auto fault = lender_.known_fault_of(selection_.config);
    if (!fault) return;
    selection_.reason += ", although " + *fault;
    selector_.warnings_.push_back(
        fmt::format("the default of '{}' runs for want of another configuration, although {}",
                    instance_.space().name, *fault));
  }

  bool take(Offer offer, Source source, const std::string& reason) {
    if (offer.is_runner_up && offer.config.key() == default_config(instance_).key()) {
      take_default();
      return true;
    }
    const Entry& entry = *offer.entry;
    selection_.config = lender_.in_order(offer.config);
    selection_.source = source;
    selection_.reason = reason;
    if (!entry.run_identity.verified) selection_.reason += "; its outputs were not verified";
    if (!entry.run_identity.verified && offer.reader->was_wrong(offer.folder, offer.config.key())) {
      selector_.warnings_.push_back(fmt::format(
          "{} runs as the winner of a run without a reference, although {} records it as wrong",
          offer.config.describe(), offer.folder.path.string()));
    }
    selection_.differences = differences_between(entry.run_identity, instance_);
    if (source != Source::similar_device && !stands_in_) mark_for_retuning(why_retune(entry));
    selection_.entry = std::move(offer.entry);
    selection_.folder = std::move(offer.folder);
    selection_.is_runner_up = offer.is_runner_up;
    return true;
  }

  bool take_dispatched() {
    const Space& space = selector_.space_;
    std::optional<Dispatch>& dispatch = selector_.dispatch_;
    if (!space.variants) return false;
    if (!dispatch)
      dispatch.emplace(space, instance_, selector_.readers_, device_, selector_.version_);
    const auto pick = dispatch->choose(
        std::span(instance_.base()).subspan(space.first_problem_slot(), space.problem.size()),
        [&](const Settings& config) { return refused_.winners.contains(config.key()); });
    if (!pick) return false;
    const Dispatcher& dispatcher = *pick->dispatcher;
    selection_.config = lender_.in_order(dispatcher.variants[pick->variant].config);
    selection_.source = Source::dispatched;
    selection_.reason = dispatch->explain(*pick, instance_);
    selection_.dispatcher = pick->dispatcher;
    selection_.variant = pick->variant;
    selection_.folder = {dispatcher.file.parent_path()};
    if (!dispatcher.run_identity.verified) selection_.reason += "; its outputs were not verified";
    if (stands_in_) return true;
    const std::string changes = changes_since(dispatcher.run_identity);
    mark_for_retuning(changes.empty() && dispatcher.variants.size() > *space.variants
                          ? "the space now asks for fewer variants"
                          : changes);
    return true;
  }

  [[nodiscard]] std::string changes_since(const RunIdentity& run) const {
    const Fingerprint& conditions = selector_.conditions_;
    Fingerprint comparable = run.conditions;
    std::erase_if(comparable, [&](const auto& part) { return !conditions.contains(part.first); });
    return describe_changes(comparable, conditions);
  }

  void mark_for_retuning(const std::string& why) {
    selection_.retune = !why.empty();
    if (selection_.retune) selection_.reason += fmt::format("; re-tune it: {}", why);
  }

  [[nodiscard]] std::string why_retune(const Entry& entry) const {
    std::string why = changes_since(entry.run_identity);
    if (why.empty() && entry.provisional) why = "that run was stopped early";
    if (why.empty() && calls_for_retiming(entry.winner().disturbance))
      why = "it was " + describe(entry.winner().disturbance);
    const bool default_is_reference = instance_.space().reference == Reference::default_config &&
                                      !has_callers_reference(entry.run_identity.conditions);
    if (why.empty() && default_is_reference && selection_.source == Source::exact &&
        entry.default_config.key() != default_config(instance_).key()) {
      why = "the default, which is the reference, changed";
    }
    return why;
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
           (selector_.dispatch_ ? selector_.dispatch_->explain_absence() : "") +
           lender_.passed_over();
  }

  void mark_stale(const std::string& cause) {
    selection_.stale = true;
    staleness_ = cause;
  }

  // A later cache's winner does not stand against an earlier cache that found it wrong.
  std::optional<std::string> why_overruled(const Offer& offer) {
    for (CacheReader* earlier = selector_.readers_.data(); earlier != offer.reader; ++earlier) {
      const EntryFolder folder = earlier->folder(device_, selector_.version_, problem_);
      if (earlier->was_wrong(folder, offer.config.key()))
        return fmt::format("{} records it as wrong", folder.path.string());
    }
    return std::nullopt;
  }

  bool take_exact() {
    for (CacheReader& reader : selector_.readers_) {
      Offer offer = lender_.winner_of(reader, device_, problem_);
      if (!offer.entry) continue;
      auto why = lender_.why_unusable(offer.config);
      if (!why) why = why_overruled(offer);
      if (why) {
        mark_stale(fmt::format("its winner is {}, and {}", offer.config.describe(), *why));
        continue;
      }
      selection_.stale = false;
      return take(std::move(offer), Source::exact, "tuned for " + run_identity());
    }
    if (!selection_.stale) explain_other_kernel();
    return false;
  }

  // Among versions of the kernel, the one with the fewest differences explains the most.
  void explain_other_kernel() {
    const bool any_current = std::ranges::any_of(selector_.readers_, [&](CacheReader& reader) {
      return !reader.problems(device_, selector_.version_).empty();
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

  bool take_nearest_problem() {
    auto found = lender_.nearest_on(device_);
    if (!found) return false;
    const std::string problem = found->entry->run_identity.problem.describe();
    const std::string reason =
        found->is_runner_up
            ? fmt::format("{}; this is the best that fits of those measured{}{}", account(),
                          problem.empty() ? "" : " for ", problem)
            : fmt::format("{}; the nearest problem with a valid winner is {}", account(), problem);
    return take(std::move(*found), Source::nearest_problem, reason);
  }

  bool take_similar_device() {
    const DeviceInfo& here = instance_.device();
    std::set<std::string> others;
    for (CacheReader& reader : selector_.readers_)
      others.insert(reader.devices().begin(), reader.devices().end());
    std::optional<Offer> best;
    for (const std::string& device : others) {
      if (device == device_ || !device.starts_with(name_of(here.backend))) continue;
      auto found = lender_.nearest_on(device);
      if (!found || found->entry->run_identity.device.is_cpu != here.is_cpu) continue;
      if (!best || dissimilarity(here, found->entry->run_identity.device) <
                       dissimilarity(here, best->entry->run_identity.device)) {
        best = std::move(found);
      }
    }
    if (!best) return false;
    const RunIdentity& prior = best->entry->run_identity;
    const std::string name(trim(prior.device.identity() + " " + prior.problem.describe()));
    const std::string reason = fmt::format("{}; {}borrowed from {}: {}", account(),
                                           best->is_runner_up ? "the best that fits is " : "", name,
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
  Lender lender_;
  std::string staleness_;
  Selection selection_;
};

std::string name_of(Source source) {
  constexpr std::array names{"exact",   "nearest_problem", "similar_device",
                             "default", "forced",          "dispatched"};
  return names.at(static_cast<std::size_t>(source));
}

Selector::Selector(const Space& space, Policy policy, Fingerprint conditions)
    : space_(space),
      policy_(std::move(policy)),
      conditions_(std::move(conditions)),
      kernel_(kernel_fingerprint(space)),
      version_(digest_of(kernel_)),
      warnings_(policy_.warnings) {
  for (const CacheLayout& cache : policy_.caches)
    readers_.emplace_back(cache, space.name, warnings_);
}

Selection Selector::select(const Instance& instance, const Refusals& refused) {
  if (has_no_work(instance)) {
    Selection empty;
    empty.config = instance.config_at(instance.written_default());
    empty.reason = "the problem is empty, so nothing runs";
    empty.is_empty = true;
    return empty;
  }
  if (policy_.forced) {
    Selection forced;
    forced.config = forced_config(instance, *policy_.forced);
    forced.source = Source::forced;
    forced.reason = "the configuration is forced";
    forced.warnings = std::exchange(warnings_, {});
    return forced;
  }
  Selection selection = ProblemLookup(*this, instance, refused).run();
  selection.warnings = std::exchange(warnings_, {});
  return selection;
}

void Selector::enforce(const Instance& instance, const Selection& selection) const {
  const bool is_tuned = selection.source == Source::exact || selection.dispatcher;
  if (!policy_.strict || is_tuned || selection.is_empty) return;
  throw NotTuned(fmt::format("strict mode needs an exact entry for '{}', and the match is '{}': {}",
                             instance.space().name, name_of(selection.source), selection.reason));
}

Selection select(const CacheLayout& cache, const Instance& instance,
                 const Fingerprint& conditions) {
  return Selector(instance.space(), {{cache}}, conditions).select(instance);
}

}  // namespace warptune

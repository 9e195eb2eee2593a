#include "cache/lender.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/space/former_constraints.hpp"

namespace warptune {
namespace {

/// Runners-up may cost the reading of journals, so only so many problems are asked for theirs.
constexpr std::size_t most_problems_with_runners_up = 8;
/// Each costs a compilation, and what stops a few, such as a missing compiler, stops all.
constexpr std::size_t most_refused_runners_up = 3;

bool has_measured(const Offer& offer, const Settings& config) {
  return offer.reader->was_valid(offer.folder, config.key());
}

}  // namespace

Offer Lender::winner_of(CacheReader& reader, const std::string& device,
                        const std::string& problem) const {
  Offer offer{nullptr, &reader, reader.folder(device, wanted_.version, problem)};
  offer.entry = reader.entry(offer.folder);
  if (!offer.entry) return offer;
  // Another space of this name and kernel, with fewer values, may have been tuned since.
  const auto usable = std::ranges::find_if(
      offer.entry->displaced, [&](const Finalist& old) { return !why_unusable(old.config); });
  if (usable != offer.entry->displaced.end()) {
    Entry amended = *offer.entry;
    amended.ranking.insert(amended.ranking.begin(), *usable);
    offer.entry = std::make_shared<const Entry>(std::move(amended));
  }
  offer.config = offer.entry->winner().config;
  return offer;
}

std::optional<std::string> Lender::why_unusable(const Settings& config) const {
  try {
    if (auto why = instance_.why_excluded(config)) return why;
    const auto& refused = refused_.winners;
    const auto refusal = refused.empty() ? refused.end() : refused.find(in_order(config).key());
    return refusal != refused.end() ? refusal->second : instance_.why_unfit(config);
  } catch (const InputError&) {
    return "its launch cannot be computed for this problem";
  }
}

std::optional<std::string> Lender::why_unchecked(const Entry& entry, const Settings& config) const {
  if (auto why = why_not_lent(entry, config, instance_.problem())) return why;
  const Space& space = instance_.space();
  for (const Finalist& finalist : entry.ranking) {
    if (finalist.checks.nearby_constraints.empty() || finalist.config.key() != config.key())
      continue;
    const auto former = former_constraints(space, finalist.checks.nearby_constraints);
    if (const Expression* broken =
            former.empty() ? nullptr : first_broken(former, instance_.bind(config)))
      return fmt::format("it was checked only where '{}' holds", broken->text());
  }
  return std::nullopt;
}

Settings Lender::in_order(const Settings& config) const {
  Settings ordered;
  for (const Variable& parameter : instance_.space().parameters)
    ordered.items.push_back({parameter.name, *config.find(parameter.name)});
  return ordered;
}

std::optional<Offer> Lender::nearest_on(const std::string& device) {
  NearestProblems& problems = faults_.problems_on(device);
  std::optional<Offer> runner_up;
  for (std::size_t rank = 0; rank < problems.size(); ++rank) {
    const bool is_near = rank < most_problems_with_runners_up;
    if (runner_up && !is_near) break;
    const auto [distance, reader, name] = problems.at(rank);
    auto offer = best_of(winner_of(*reader, device, *name), device, runner_up || !is_near);
    if (!offer) continue;
    if (!runner_up && !offer->is_runner_up) return offer;
    if (!runner_up) {
      runner_up = std::move(offer);
      continue;
    }
    // A winner from further away is better only if the one place where both ran says so. Where the
    // two are the same, the winner has a stored binary.
    const bool is_better =
        offer->config.key() == runner_up->config.key() ||
        (has_measured(*offer, runner_up->config) && !has_measured(*runner_up, offer->config));
    return is_better ? offer : runner_up;
  }
  return runner_up;
}

std::optional<Offer> Lender::best_of(Offer offer, const std::string& device, bool winner_only) {
  if (!offer.entry) return std::nullopt;
  const std::string problem = offer.folder.path.filename();
  const bool is_own = device == wanted_.device && problem == wanted_.problem;
  auto unusable = why_unusable(offer.config);
  if (!unusable) unusable = why_unchecked(*offer.entry, offer.config);
  const auto why = unusable ? unusable : faults_.against(offer.config, device);
  if (!why) return is_own ? std::nullopt : std::optional(std::move(offer));
  if (passed_over_.empty() && !is_own) {
    passed_over_ = fmt::format("; {} from {}/{} is passed over, as {}", offer.config.describe(),
                               device, problem, *why);
  }
  if (winner_only || !unusable || refused_.runners_up.size() >= most_refused_runners_up)
    return std::nullopt;
  return runner_up_of(std::move(offer), device);
}

// The next best is often the same code with another block size. So once the best that fits is
// known to be wrong elsewhere, being valid at this entry's problem proves too little, and the entry
// lends nothing.
std::optional<Offer> Lender::runner_up_of(Offer offer, const std::string& device) {
  const Entry& entry = *offer.entry;
  const auto fits = [&](const Settings& config) {
    return !why_unusable(config) && !why_unchecked(entry, config) &&
           !refused_.runners_up.contains(in_order(config).key());
  };
  const auto finalist = std::ranges::find_if(entry.ranking, fits, &Finalist::config);
  const Settings* best = finalist != entry.ranking.end() ? &finalist->config : nullptr;
  // The default is a finalist however slow it is, so the journals may know a better one.
  if (best == nullptr || best->key() == entry.default_config.key()) {
    const Measurements& measurements = offer.reader->measurements(offer.folder);
    const auto valid = std::ranges::find_if(measurements.valid, fits);
    if (valid != measurements.valid.end() && !measurements.has_overturned_result) best = &*valid;
  }
  if (best == nullptr || offer.reader->was_wrong(offer.folder, best->key()) ||
      faults_.against(*best, device)) {
    return std::nullopt;
  }
  offer.config = *best;
  offer.is_runner_up = true;
  return offer;
}

}  // namespace warptune

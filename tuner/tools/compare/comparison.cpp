#include "tuner/tools/compare/comparison.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>

#include "core/support/text.hpp"

namespace warptune {
namespace {

std::size_t index_of_parameter(const ResultSet& set, const std::string& name) {
  return std::ranges::find(set.names, name) - set.names.begin();
}

// As in Counterparts: 1, 1.0 and True are one setting.
bool is_same_setting(const Value& a, const Value& b) {
  return a.is_number() && b.is_number() ? a.real() == b.real() : a == b;
}

RelativeSpeed relative_speed_of(const Record* record, const Side& side) {
  RelativeSpeed relative_speed{record, std::nullopt, false};
  const auto cost = record != nullptr ? side.set->cost_of(*record) : std::nullopt;
  if (!cost) return relative_speed;
  relative_speed.share = *side.set->cost_of(*side.best) / *cost;
  relative_speed.within_noise = record != side.best && are_within_noise(*record, *side.best);
  return relative_speed;
}

Side side_of(const ResultSet* set) {
  Side side;
  side.set = set;
  std::vector<const Record*> ranked = set != nullptr ? set->ranked() : std::vector<const Record*>();
  if (ranked.empty()) return side;
  // The winner by another objective need not be the fastest, which the shares are of.
  if (!set->stated_objective.empty())
    std::ranges::stable_sort(ranked, {},
                             [&](const Record* record) { return *set->cost_of(*record); });
  side.best = ranked[0];
  side.valid = ranked.size();
  side.effects = effects_of(*set, ranked);
  const auto by_default = std::ranges::find_if(
      set->records, [&](const Record& record) { return record.point == set->default_point; });
  if (by_default != set->records.end()) side.by_default = relative_speed_of(&*by_default, side);
  return side;
}

void compare_speeds(Comparison& comparison) {
  const auto first =
      std::ranges::find_if(comparison.sides, [](const Side& side) { return side.best != nullptr; });
  if (first == comparison.sides.end()) return;
  comparison.baseline = first - comparison.sides.begin();
  for (Side& side : comparison.sides) {
    if (side.best == nullptr || side.set->objective != first->set->objective) continue;
    side.speed = *first->set->cost_of(*first->best) / *side.set->cost_of(*side.best);
    side.speed_within_noise = &side != &*first && are_within_noise(*first->best, *side.best);
  }
}

bool has_moved(const std::string& parameter, const Side& from, const Side& to) {
  const Effect* effect = to.effect_of(parameter);
  if (effect == nullptr || from.effect_of(parameter) == nullptr) return false;
  const Value::List& values = to.set->values[index_of_parameter(*to.set, parameter)];
  return std::ranges::all_of(from.best_values_of(parameter), [&](const Value& best) {
    const std::size_t there =
        std::ranges::find_if(values,
                             [&](const Value& value) { return is_same_setting(value, best); }) -
        values.begin();
    return there < values.size() && effect->tried[there] &&
           std::ranges::count(effect->best_values, there) == 0;
  });
}

ParameterChange change_of(const std::string& parameter, const std::vector<Side>& sides) {
  ParameterChange change{parameter};
  for (const Side& side : sides) {
    if (side.effect_of(parameter) == nullptr) continue;
    change.varies |= side.effect_of(parameter)->tried.size() > 1;
    for (const Side& other : sides) {
      if (other.effect_of(parameter) == nullptr) continue;
      change.winners_differ |=
          !is_same_setting(side.best_values_of(parameter)[0], other.best_values_of(parameter)[0]);
      change.best_values_moved |= has_moved(parameter, side, other);
    }
  }
  // A source that keeps its winners alone does not tell what else there was to choose.
  change.varies |= change.winners_differ || std::ranges::any_of(sides, [](const Side& side) {
                     return side.best != nullptr && side.set->winners_only;
                   });
  return change;
}

/// Looks one side's configurations up on all sides.
class Lookout {
 public:
  Lookout(const Side& from, const std::vector<Side>& sides) : sides_(sides) {
    for (const Side& side : sides) {
      auto& counterparts = counterparts_.emplace_back();
      if (side.set != nullptr) counterparts.emplace(*from.set, *side.set);
    }
  }

  [[nodiscard]] std::vector<RelativeSpeed> relative_speeds_of(const Point& point) const {
    std::vector<RelativeSpeed> relative_speeds(sides_.size());
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      if (counterparts_[i])
        relative_speeds[i] = relative_speed_of(counterparts_[i]->find(point), sides_[i]);
    }
    return relative_speeds;
  }

 private:
  const std::vector<Side>& sides_;
  std::vector<std::optional<Counterparts>> counterparts_;
};

std::optional<Portable> find_portable(const Side& from, const Lookout& lookout,
                                      const std::vector<Side>& sides) {
  const auto winners =
      std::ranges::count_if(sides, [](const Side& side) { return side.best != nullptr; });
  if (winners < 2) return std::nullopt;
  Portable portable;
  for (const Record& record : from.set->records) {
    std::vector<RelativeSpeed> relative_speeds = lookout.relative_speeds_of(record.point);
    if (std::ranges::count_if(relative_speeds, [](const RelativeSpeed& relative_speed) {
          return relative_speed.share.has_value();
        }) < winners)
      continue;
    ++portable.candidates;
    double slowdowns = 0;
    for (const RelativeSpeed& relative_speed : relative_speeds)
      slowdowns += relative_speed.share ? 1 / *relative_speed.share : 0;
    const double mean = static_cast<double>(winners) / slowdowns;
    if (mean <= portable.mean_share) continue;
    portable = {from.set->config_at(record.point), std::move(relative_speeds), mean,
                portable.candidates};
  }
  return portable.candidates > 0 ? std::optional(std::move(portable)) : std::nullopt;
}

std::vector<std::string> differences(const ResultSet& first, const ResultSet& set) {
  std::vector<std::string> found = other_work(first, set);
  if (!share_parameters(set, first))
    found.emplace_back("it has other parameters, so no configuration carries over");
  if (!set.run_identity || !first.run_identity) return found;
  const auto parts_of = [](const RunIdentity& run_identity) {
    Fingerprint parts = run_identity.kernel;
    parts.insert(run_identity.conditions.begin(), run_identity.conditions.end());
    // These two stand beside the devices.
    parts.erase("compiler");
    parts.erase("driver");
    return parts;
  };
  const std::string changes =
      describe_changes(parts_of(*first.run_identity), parts_of(*set.run_identity));
  if (!changes.empty()) found.push_back(changes);
  return found;
}

std::vector<std::string> notes_on(const AlignedSets& aligned,
                                  const std::vector<std::string>& labels) {
  std::vector<std::string> notes;
  std::optional<std::size_t> first;
  for (std::size_t i = 0; i < aligned.size(); ++i) {
    if (aligned[i] == nullptr) continue;
    const ResultSet& set = *aligned[i];
    if (!set.stated_objective.empty())
      notes.push_back(fmt::format("{} was tuned for {}, and is ranked by {} here.", labels[i],
                                  set.stated_objective, set.objective));
    if (const auto count = std::ranges::count_if(set.records, &Record::foreign);
        count > 0 && set.is_verified()) {
      notes.push_back(
          fmt::format("Another tuner added {} of the results of {}, and those are not verified.",
                      count, labels[i]));
    }
    if (!first) first = i;
    const std::vector<std::string> found = differences(*aligned[*first], set);
    if (!found.empty())
      notes.push_back(
          fmt::format("From {} to {}: {}.", labels[*first], labels[i], join(found, "; ")));
  }
  return notes;
}

}  // namespace

const Effect* Side::effect_of(const std::string& parameter) const {
  if (best == nullptr) return nullptr;
  const std::size_t index = index_of_parameter(*set, parameter);
  return index < effects.size() ? &effects[index] : nullptr;
}

Value::List Side::best_values_of(const std::string& parameter) const {
  Value::List values;
  if (const Effect* effect = effect_of(parameter)) {
    for (const std::uint32_t index : effect->best_values)
      values.push_back(set->values[index_of_parameter(*set, parameter)][index]);
  }
  return values;
}

std::size_t Comparison::sides_with_results() const {
  return std::ranges::count_if(sides, [](const Side& side) { return side.set != nullptr; });
}

Comparison compare(const AlignedSets& aligned, const std::vector<std::string>& labels) {
  Comparison comparison;
  comparison.leader = &leader_of(aligned);
  for (const ResultSet* set : aligned) comparison.sides.push_back(side_of(set));
  compare_speeds(comparison);
  const std::vector<Side>& sides = comparison.sides;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    comparison.transfer.emplace_back(sides.size());
    if (sides[i].best == nullptr) continue;
    for (const std::string& name : sides[i].set->names) {
      if (std::ranges::count(comparison.parameters, name, &ParameterChange::name) == 0)
        comparison.parameters.push_back(change_of(name, sides));
    }
    const Lookout lookout(sides[i], sides);
    comparison.transfer[i] = lookout.relative_speeds_of(sides[i].best->point);
    if (i == comparison.baseline) comparison.portable = find_portable(sides[i], lookout, sides);
  }
  comparison.notes = notes_on(aligned, labels);
  return comparison;
}

std::vector<std::string> regressions(const std::vector<Comparison>& comparisons,
                                     const std::vector<std::string>& labels, double allowed) {
  std::vector<std::string> found;
  bool any_baseline = false;
  for (const Comparison& comparison : comparisons) {
    if (comparison.sides[0].best == nullptr) continue;
    any_baseline = true;
    const std::string what = comparison.leader->describe();
    for (std::size_t i = 1; i < comparison.sides.size(); ++i) {
      const Side& side = comparison.sides[i];
      if (side.best == nullptr) {
        found.push_back(fmt::format("{}: {} has no {} to set against that of {}", what, labels[i],
                                    side.set == nullptr ? "result" : "valid result", labels[0]));
      } else if (const auto unlike = other_work(*comparison.sides[0].set, *side.set);
                 !unlike.empty()) {
        found.push_back(
            fmt::format("{}: {} cannot be checked: {}", what, labels[i], join(unlike, "; ")));
      } else if (const double slower = 1 / *side.speed - 1; slower > allowed + 1e-12) {
        found.push_back(fmt::format("{}: {} takes {:.1f}% longer than {}{}", what, labels[i],
                                    100 * slower, labels[0],
                                    side.speed_within_noise ? ", though within noise" : ""));
      }
    }
  }
  if (!any_baseline)
    throw InputError(fmt::format("{} has no valid result to check the others against", labels[0]));
  return found;
}

}  // namespace warptune

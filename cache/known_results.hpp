#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cache/journal.hpp"

namespace warptune {

/// All that is known under one set of conditions.
struct KnownResults {
  /// The latest of each configuration, by its key. A finalist's carries its time in the finals.
  std::map<std::string, Result> results;
  /// The finals whose winner stands.
  std::optional<Finals> finals;
  /// The default of the run that held them, which may have been their reference. Set only by
  /// known_results_under().
  std::optional<Settings> finals_default;

  /// Winners that a later run never raced, because its space left them out.
  std::vector<Finalist> displaced;
  /// Results from before this time are void. The standing winner stays until there is a new one.
  std::string restarted;
  /// Since the last finals, the standing winner has failed through a fault of its surroundings.
  bool winner_was_prevented = false;

  [[nodiscard]] bool is_void(const Result& result) const { return result.timestamp < restarted; }
  /// Whether a restart has had no finals since.
  [[nodiscard]] bool is_restarting() const {
    return !restarted.empty() && (!finals || finals->timestamp < restarted);
  }

  void restart(const std::string& timestamp);
  void add(Result result);
  /// The part of add() that also applies to a result that is not kept.
  void note_attempt(const Result& result);
  /// Finals must be added in the order of their times. Returns whether they now stand.
  bool add(const Finals& later);

  [[nodiscard]] const Result* find(const Settings& config) const;
  /// The valid results, best first.
  [[nodiscard]] std::vector<const Result*> by_cost() const;
};

KnownResults known_results_under(const History& history, const Fingerprint& conditions);

}  // namespace warptune

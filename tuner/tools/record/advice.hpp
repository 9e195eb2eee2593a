#pragma once

// What `tune` says last of a recorded space: what the application gains, and what to change in it.

#include "core/support/json.hpp"
#include "tuner/results/build_flags.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune::recorded {

/// The finished runs of one recorded space on one device.
using Runs = std::vector<std::pair<Instance, TuningOutcome>>;

struct Advice {
  struct Gain {
    Settings problem;
    double default_ms;
    double tuned_ms;
    /// Of the application's GPU time, in its launches of this shape.
    double share;
  };

  std::string space;
  /// One for all problems, since the application is built once.
  Settings config;
  std::vector<Gain> gains;
  /// Empty where the application's own choice stands.
  std::vector<std::string> changes;
  /// What the changes affect besides.
  std::vector<std::string> cautions;
  /// Of the changes: the options to add, and the values to edit.
  std::vector<std::string> flags;
  std::vector<BuildFlags::Edit> edits;
  std::string source;

  /// The factor by which the application's GPU time falls.
  [[nodiscard]] double application_gain() const;
};

/// Holds a problem's finals again, with these configurations in them.
using HoldFinals = std::function<TuningOutcome(const Instance&, const std::vector<Settings>&)>;

/// Only finalists get the strict checks, and what serves all problems best may be none at some.
/// This enters it there, until the configuration to advise has had them everywhere.
void check_at_all_problems(Runs& runs, const HoldFinals& hold_finals);

/// Nothing where the default failed in one of the runs.
std::optional<Advice> advise(const Runs& runs);

std::string advice_text(const Advice& advice);
Json advice_json(const Advice& advice);

}  // namespace warptune::recorded

#pragma once

// The steps of one run, each in the file that its comment names, and the state that they share.

#include <set>

#include "core/space/enumerate.hpp"
#include "tuner/results/synthesised_journals.hpp"
#include "tuner/run/tuning_run.hpp"

namespace warptune {

/// Its members refer to each other, so it stays where it was made.
struct RunState {
  /// Says each thing once.
  void warn(const std::string& message) {
    if (warned.insert(message).second) observer.on_warning(message);
  }

  const TuningJob& job;
  const CacheLayout& cache;
  const TuningOptions& options;
  TuningObserver& observer;

  const Instance& instance = job.instance;
  EntryFolder folder = cache.folder_of(instance);
  Settings default_config = warptune::default_config(instance);
  History history = read_history_to_extend(folder);
  BinaryStore store{cache, instance.device(), job.conditions.at("compiler")};
  JournalWriter journal{folder, journal_header(instance, job.conditions, history.last)};
  ResultLog result_log{instance, known_results_under(history, job.conditions), &journal};
  LiveEvaluator live{instance, store, options.workers,
                     [this](const std::string& message) { warn(message); }};
  std::optional<Entry> stored{};
  TuningOutcome outcome{};
  std::set<std::string> warned{};
  std::set<std::uint64_t> caps_missed{};
};

// resuming.cpp
void read_stored_entry(RunState& run);
void restart_if_needed(RunState& run, Evaluator& evaluator);
void record_changed_metrics(RunState& run);

// search_setup.cpp and finals_setup.cpp
void run_search(RunState& run, Evaluator& evaluator);
void hold_finals(RunState& run, Evaluator& evaluator);

// diagnostics.cpp
/// Warns of what a result shows to be wrong with the space.
void inspect(RunState& run, const Result& result);
std::string first_diagnostic(const RunState& run);

}  // namespace warptune

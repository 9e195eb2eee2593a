#include <algorithm>

#include "cache/measurements.hpp"
#include "core/support/hash.hpp"
#include "tuner/run/run_state.hpp"

namespace warptune {
namespace {

const JournalHeader* last_comparable_run(const RunState& run) {
  const JournalHeader* last = nullptr;
  for (const Journal& journal : run.history.journals) {
    if (journal.header.run_identity.conditions == run.job.conditions) last = &journal.header;
  }
  return last;
}

// A new default is a new reference, but nearly always one that gives the same output. One
// candidate that passed before tells.
bool reference_has_changed(RunState& run, Evaluator& evaluator) {
  if (run.instance.space().reference != Reference::default_config) return false;
  const JournalHeader* last = last_comparable_run(run);
  if (last == nullptr || last->default_config.key() == run.default_config.key()) return false;
  if (const Result* known = run.result_log.reusable(run.default_config))
    return known->status == Status::wrong_result;
  const auto passed = run.result_log.known_results().by_cost();
  return !passed.empty() &&
         evaluator.retime(passed[0]->config, passed[0]->time_ms).status == Status::wrong_result;
}

// A run under another reference or tolerance has since found these wrong, and the launcher heeds
// that until a verified result clears it. Reusing the older result would leave it standing.
void verify_disputed_results_again(RunState& run) {
  const std::vector<std::string> wrong = wrong_configurations(run.history);
  for (const auto& [key, result] : run.result_log.known_results().results) {
    if (result.ok() && std::ranges::binary_search(wrong, digest(key)))
      run.result_log.measure_again(key);
  }
}

}  // namespace

void read_stored_entry(RunState& run) {
  std::vector<std::string> damage = run.history.damage;
  run.stored = load_entry(run.folder, damage);
  for (const std::string& message : damage) run.warn(message);
  if (!run.stored) return;
  const std::string changes =
      describe_changes(run.stored->run_identity.conditions, run.job.conditions);
  if (!changes.empty()) run.warn("the stored results are not comparable: " + changes);
}

void restart_if_needed(RunState& run, Evaluator& evaluator) {
  if (run.options.retune && !run.result_log.known_results().is_restarting())
    return run.result_log.restart();
  if (run.instance.space().reference != Reference::none) verify_disputed_results_again(run);
  if (!reference_has_changed(run, evaluator)) return;
  run.warn("the new default's output differs from the old one's, so all is verified again");
  run.result_log.restart();
}

// The results file takes its metrics from the last journal, even if nothing had to be measured.
void record_changed_metrics(RunState& run) {
  const JournalHeader* last = last_comparable_run(run);
  const Settings now = journal_header(run.instance, run.job.conditions).metrics;
  if (last != nullptr && last->metrics.describe() != now.describe()) run.journal.begin();
}

}  // namespace warptune

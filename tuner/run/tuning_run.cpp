#include "tuner/run/tuning_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/program/compiler_identity.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/metrics.hpp"
#include "core/support/hash.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/measure/power_meter.hpp"
#include "tuner/measure/preflight.hpp"
#include "tuner/results/publish.hpp"
#include "tuner/results/synthesised_journals.hpp"
#include "tuner/search/finals.hpp"
#include "tuner/search/warm_start.hpp"

namespace warptune {
namespace {

class TuningRun {
 public:
  TuningRun(const TuningJob& job, const CacheLayout& cache, const TuningOptions& options,
            TuningObserver& observer)
      : job_(job),
        instance_(job.instance),
        options_(options),
        observer_(observer),
        cache_(cache),
        folder_(cache.folder_of(instance_)),
        default_(default_config(instance_)),
        history_(read_history_to_extend(folder_)),
        store_(cache, instance_.device(), job.conditions.at("compiler")),
        journal_(folder_, journal_header(instance_, job.conditions)),
        result_log_(instance_, known_results_under(history_, job.conditions), &journal_),
        live_(instance_, store_, options.workers,
              [this](const std::string& message) { warn(message); }) {}

  TuningOutcome run(const std::function<std::unique_ptr<Evaluator>(Evaluator&)>& wrap) {
    const Stopwatch clock;
    read_stored_entry();
    for (const std::string& message : suspicions(instance_.space())) warn(message);
    if (const auto why = why_power_is_missing(instance_)) warn(*why);
    const std::unique_ptr<Evaluator> wrapped = wrap ? wrap(live_) : nullptr;
    Evaluator& evaluator = wrapped ? *wrapped : live_;
    try {
      restart_if_needed(evaluator);
      run_search(evaluator);
      hold_finals(evaluator);
      record_changed_metrics();
    } catch (const Interrupted&) {
      outcome_.interrupted = true;
    } catch (const ReferenceFailed& failure) {
      note_reference_failure(failure);
    } catch (const InputError&) {
      store_results();
      throw;
    } catch (const Error& error) {
      outcome_.error = error.what();
    }
    store_results();
    conclude();
    outcome_.compiled = evaluator.compiled();
    outcome_.seconds = clock.seconds();
    return std::move(outcome_);
  }

 private:
  void read_stored_entry() {
    std::vector<std::string> damage = history_.damage;
    stored_ = load_entry(folder_, damage);
    for (const std::string& message : damage) warn(message);
    if (!stored_) return;
    const std::string changes = describe_changes(stored_->run_identity.conditions, job_.conditions);
    if (!changes.empty()) warn("the stored results are not comparable: " + changes);
  }

  void restart_if_needed(Evaluator& evaluator) {
    if (options_.retune && !result_log_.known_results().is_restarting())
      return result_log_.restart();
    if (!reference_has_changed(evaluator)) return;
    warn("the new default's output differs from the old one's, so all is verified again");
    result_log_.restart();
  }

  [[nodiscard]] const JournalHeader* last_comparable_run() const {
    const JournalHeader* last = nullptr;
    for (const Journal& journal : history_.journals) {
      if (journal.header.run_identity.conditions == job_.conditions) last = &journal.header;
    }
    return last;
  }

  // The results file takes its metrics from the last journal, even if nothing had to be measured.
  void record_changed_metrics() {
    const JournalHeader* last = last_comparable_run();
    const Settings now = journal_header(instance_, job_.conditions).metrics;
    if (last != nullptr && last->metrics.describe() != now.describe()) journal_.begin();
  }

  // A new default is a new reference, but nearly always one that gives the same output. One
  // candidate that passed before tells.
  bool reference_has_changed(Evaluator& evaluator) {
    if (instance_.space().reference != Reference::default_config) return false;
    const JournalHeader* last = last_comparable_run();
    if (last == nullptr || last->default_config.key() == default_.key()) return false;
    if (const Result* known = result_log_.reusable(default_))
      return known->status == Status::wrong_result;
    const auto passed = result_log_.known_results().by_cost();
    return !passed.empty() &&
           evaluator.retime(passed[0]->config, passed[0]->time_ms).status == Status::wrong_result;
  }

  void run_search(Evaluator& evaluator) {
    SearchPlan plan{{default_}, options_.budget, [&](const Tally& tally, const Result* latest) {
                      if (latest != nullptr) inspect(*latest);
                      observer_.on_progress(tally);
                    }};
    // A winner from other conditions, or from a copied entry, must be measured to be compared.
    const Settings* winner = stored_ ? &stored_->winner().config : nullptr;
    if (winner != nullptr && !instance_.why_excluded(*winner) && !result_log_.reusable(*winner)) {
      plan.first.push_back(*winner);
      if (plan.budget.candidates) plan.budget.candidates = std::max(*plan.budget.candidates, 2UL);
    }
    plan.first.insert(plan.first.end(), options_.extra_finalists.begin(),
                      options_.extra_finalists.end());
    plan.first_alone = !options_.extra_finalists.empty();
    plan.first_costs = costs_before_finals();
    for (const Result* result : result_log_.valid_results()) {
      if (result_log_.reusable(result->config) != nullptr) live_.remember(*result);
    }
    plan.compilers = live_.compiled_at_once();
    const auto strategy = within_shard(choose_strategy(), options_.shard, instance_);
    search(instance_, *strategy, evaluator, result_log_, plan, outcome_.tally);
  }

  [[nodiscard]] std::map<std::string, double> costs_before_finals() const {
    std::map<std::string, double> costs;
    for (const Journal& journal : history_.journals) {
      if (journal.header.run_identity.conditions != job_.conditions) continue;
      for (const Result& result : journal.results) {
        if (result.ok()) costs[result.config.key()] = result.cost();
      }
    }
    return costs;
  }

  std::unique_ptr<Strategy> choose_strategy() {
    StrategyInputs inputs{std::make_shared<const Domain>(instance_), options_.seed,
                          options_.budget.is_set(), live_.compiled_at_once()};
    if (!takes_warm_start(options_.strategy)) {
      if (!options_.warm_starts.empty()) warn(describe_ignored_warm_start(options_.strategy));
    } else if (options_.extra_finalists.empty()) {
      WarmStart start;
      for (const std::string& message : start.add_given(options_.warm_starts, *inputs.domain))
        warn(message);
      if (!is_too_small_to_guide(inputs)) {
        start.add_from(cache_, instance_, job_.conditions, *inputs.domain);
        inputs.priors = std::move(start.priors);
        outcome_.warm_starts = std::move(start.origins);
      }
    }
    return make_strategy(options_.strategy, inputs);
  }

  void inspect_cap(const KernelSpec& kernel, const Result& result) {
    const std::uint64_t cap = kernel.max_registers.count(instance_.bind(result.config));
    const auto own = result.kernel_resources.find(kernel.name);
    const Resources& used = own == result.kernel_resources.end() ? result.resources : own->second;
    const std::uint64_t registers = used.registers.value_or(0);
    if (cap != 0 && !instance_.device().honours_register_cap()) {
      warn("this device has no register cap, so compile.max_registers has no effect");
    } else if (cap != 0 && registers > cap && caps_missed_.insert(cap).second) {
      warn(fmt::format("the register cap of {} did not hold: {} uses {} with {}", cap, kernel.name,
                       registers, result.config.describe()));
    }
  }

  void inspect(const Result& result) {
    if (result.status == Status::unfit) return;
    const Space& space = instance_.space();
    for (const KernelSpec* kernel : instance_.kernels_of(result.config))
      inspect_cap(*kernel, result);
    if (result.status == Status::wrong_result && space.reference == Reference::default_config &&
        result.config.key() == default_.key()) {
      warn(
          "the default does not repeat its own output. Look for a race, or for an output that "
          "is read and so needs 'access: read_write', or loosen the tolerance");
    }
  }

  [[nodiscard]] std::string digest_of_candidates() const {
    std::set<std::string> keys;
    for (const Result* result : result_log_.valid_results()) keys.insert(result->config.key());
    Digester digester;
    digester.add(default_.key());
    for (const std::string& key : keys) digester.add(key);
    return digester.finish();
  }

  [[nodiscard]] bool stored_winner_stands() const {
    const auto& finals = result_log_.known_results().finals;
    const auto has_binary = [&](const std::string& digest) {
      const auto packed = read_file_if_present(folder_.binary_file(digest));
      return (packed && unpack_binary(*packed)) || store_.find(digest);
    };
    const auto has_had_its_turn = [&](const Settings& extra_finalist) {
      const Result* known = result_log_.reusable(extra_finalist);
      return known == nullptr || !known->ok() || finals->find(extra_finalist.key()) != nullptr;
    };
    return outcome_.tally.measured == 0 && finals &&
           std::ranges::all_of(options_.extra_finalists, has_had_its_turn) &&
           finals->candidates == digest_of_candidates() && stored_ &&
           stored_->run_identity.conditions == job_.conditions &&
           std::ranges::all_of(stored_->binaries, has_binary);
  }

  void hold_finals(Evaluator& evaluator) {
    if (stored_winner_stands()) return;
    observer_.on_finals();
    FinalsPlan plan{default_, std::nullopt, [&](const Result& failure) {
                      if (outcome_.tally.statuses.contains(failure.config.key())) {
                        outcome_.tally.count(failure);
                      }
                    }};
    plan.extra_finalists = options_.extra_finalists;
    const bool has_winner = stored_ && !stored_->provisional;
    if (has_winner && !instance_.why_excluded(stored_->winner().config)) {
      plan.incumbent = stored_->winner().config;
    }
    auto finals = run_finals(evaluator, result_log_, plan);
    if (!finals) return;
    // Naming the stored winner, even one that is now excluded, is what lets these replace it.
    if (has_winner) finals->incumbent = stored_->winner().config.key();
    finals->candidates = digest_of_candidates();
    finals->overtaken = overtaken_in(*finals);
    result_log_.record(std::move(*finals));
  }

  [[nodiscard]] std::vector<std::string> overtaken_in(const Finals& finals) const {
    std::vector<std::string> keys;
    const Finalist& winner = finals.ranking[0];
    for (const Result* result : result_log_.valid_results()) {
      const std::string key = result->config.key();
      const Finalist* retimed = finals.find(key);
      const double cost = retimed != nullptr ? retimed->cost() : result->cost();
      if (retimed != &winner && cost <= winner.cost()) keys.push_back(key);
    }
    return keys;
  }

  // Not recorded: once the reference is mended, the default must be tried afresh.
  void note_reference_failure(const ReferenceFailed& failure) {
    outcome_.error = failure.what();
    if (instance_.space().reference_kernel || outcome_.tally.statuses.contains(default_.key()))
      return;
    ++outcome_.tally.measured;
    outcome_.tally.count(failure.result);
  }

  void store_results() {
    live_.abandon();
    try {
      journal_.flush();
      publish(folder_, [&](const Entry& entry, const std::string& digest) {
        // The store holds the present compiler's binaries, which an older winner was not timed
        // with.
        auto packed =
            entry.run_identity.conditions == job_.conditions ? store_.find(digest) : std::nullopt;
        return packed ? packed : read_file_if_present(folder_.binary_file(digest));
      });
    } catch (const Error& error) {
      if (outcome_.error.empty()) outcome_.error = error.what();
    }
  }

  void conclude() {
    outcome_.default_config = default_;
    outcome_.known_results = result_log_.known_results();
    if (is_file(folder_.results_file())) outcome_.results_file = folder_.results_file();
    const auto valid_results = result_log_.valid_results();
    const auto& finals = result_log_.known_results().finals;
    if (finals && !instance_.why_excluded(finals->ranking[0].config)) {
      outcome_.ranking = finals->ranking;
      std::erase_if(outcome_.ranking, [&](const Finalist& finalist) {
        return instance_.why_excluded(finalist.config);
      });
    } else if (!valid_results.empty()) {
      outcome_.ranking = {as_finalist(*valid_results[0])};
    } else if (!outcome_.interrupted && outcome_.error.empty()) {
      outcome_.error = "no candidate was valid" + first_diagnostic();
    }
    outcome_.winner_kept = stored_ && !stored_->provisional && !outcome_.ranking.empty() &&
                           stored_->winner().config.key() == outcome_.ranking[0].config.key();
  }

  [[nodiscard]] std::string first_diagnostic() const {
    const Result* first = result_log_.known_results().find(default_);
    if (first == nullptr) return {};
    return fmt::format(". The first, {}, failed with {}: {}", first->config.describe(),
                       name_of(first->status), first->message);
  }

  void warn(const std::string& message) {
    if (warned_.insert(message).second) observer_.on_warning(message);
  }

  const TuningJob& job_;
  const Instance& instance_;
  const TuningOptions& options_;
  TuningObserver& observer_;
  const CacheLayout& cache_;
  EntryFolder folder_;
  Settings default_;
  History history_;
  BinaryStore store_;
  JournalWriter journal_;
  ResultLog result_log_;
  LiveEvaluator live_;
  std::optional<Entry> stored_;
  TuningOutcome outcome_;
  std::set<std::string> warned_;
  std::set<std::uint64_t> caps_missed_;
};

}  // namespace

TuningJob::TuningJob(Instance to_tune)
    : instance(std::move(to_tune)), conditions(preflight(instance)) {
  if (const auto why = why_power_is_missing(instance);
      why && objective_needs_power(instance.space()))
    throw Error(*why);
  conditions.merge(stated_conditions(instance.space(), instance.device()));
  conditions["compiler"] = compiler_identity(instance);
}

TuningOutcome tune(const TuningJob& job, const CacheLayout& cache, const TuningOptions& options,
                   TuningObserver& observer,
                   const std::function<std::unique_ptr<Evaluator>(Evaluator&)>& wrap) {
  return TuningRun(job, cache, options, observer).run(wrap);
}

}  // namespace warptune

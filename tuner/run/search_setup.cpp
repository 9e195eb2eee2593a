#include <algorithm>

#include "tuner/run/run_state.hpp"
#include "tuner/search/warm_start.hpp"

namespace warptune {
namespace {

std::map<std::string, double> costs_before_finals(const RunState& run) {
  std::map<std::string, double> costs;
  for (const Journal& journal : run.history.journals) {
    if (journal.header.run_identity.conditions != run.job.conditions) continue;
    for (const Result& result : journal.results) {
      if (result.ok()) costs[result.config.key()] = result.cost();
    }
  }
  return costs;
}

std::unique_ptr<Strategy> choose_strategy(RunState& run) {
  StrategyInputs inputs{std::make_shared<const Domain>(run.instance), run.options.seed,
                        run.options.budget.is_set(), run.live.compiled_at_once()};
  if (!takes_warm_start(run.options.strategy)) {
    if (!run.options.warm_starts.empty())
      run.warn(describe_ignored_warm_start(run.options.strategy));
  } else if (run.options.extra_finalists.empty()) {
    WarmStart start;
    for (const std::string& message : start.add_given(run.options.warm_starts, *inputs.domain))
      run.warn(message);
    if (!is_too_small_to_guide(inputs)) {
      start.add_from(run.cache, run.instance, run.job.conditions, *inputs.domain);
      inputs.priors = std::move(start.priors);
      inputs.has_sibling_prior = start.has_sibling_prior;
      run.outcome.warm_starts = std::move(start.origins);
    }
  }
  return make_strategy(run.options.strategy, inputs);
}

}  // namespace

void run_search(RunState& run, Evaluator& evaluator) {
  SearchPlan plan{
      {run.default_config}, run.options.budget, [&](const Tally& tally, const Result* latest) {
        if (latest != nullptr) {
          inspect(run, *latest);
          run.observer.on_result(*latest);
        }
        run.observer.on_progress(tally);
      }};
  // A winner from other conditions or from a copied entry must be measured to be compared, and so
  // must this run's own earlier winner where other conditions have found it wrong.
  const std::optional<Finals>& own = run.result_log.known_results().finals;
  for (const Settings* winner : {run.stored ? &run.stored->winner().config : nullptr,
                                 own ? &own->ranking[0].config : nullptr}) {
    if (winner == nullptr || run.instance.why_excluded(*winner) || run.result_log.reusable(*winner))
      continue;
    if (plan.first.size() == 1 || plan.first.back().key() != winner->key())
      plan.first.push_back(*winner);
    if (auto& most = plan.budget.candidates) most = std::max(*most, plan.first.size());
  }
  plan.first.insert(plan.first.end(), run.options.extra_finalists.begin(),
                    run.options.extra_finalists.end());
  plan.first_alone = !run.options.extra_finalists.empty();
  plan.first_costs = costs_before_finals(run);
  for (const Result* result : run.result_log.valid_results()) {
    if (run.result_log.reusable(result->config) != nullptr) run.live.remember(*result);
  }
  plan.compilers = run.live.compiled_at_once();
  const auto strategy = within_shard(choose_strategy(run), run.options.shard, run.instance);
  search(run.instance, *strategy, evaluator, run.result_log, plan, run.outcome.tally);
}

}  // namespace warptune

#include "tuner/search/search.hpp"

#include <algorithm>
#include <unordered_set>

#include "core/support/clock.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/search/pacing.hpp"

namespace warptune {
namespace {

class Search {
 public:
  Search(const Instance& instance, Strategy& strategy, Evaluator& evaluator, ResultLog& result_log,
         const SearchPlan& plan, Tally& tally)
      : instance_(instance),
        strategy_(strategy),
        evaluator_(evaluator),
        result_log_(result_log),
        plan_(plan),
        tally_(tally),
        first_(plan.first) {
    const auto known = result_log_.valid_results();
    if (!known.empty()) tally_.best = *known[0];
    if (!strategy_.learns() || plan_.first_alone) return;
    if (plan_.compilers) pacing_.emplace(*plan_.compilers, timed_on_host(instance_));
    for (const Result* earlier : result_log_.tried_in_order()) first_.push_back(earlier->config);
  }

  void run() {
    for (;;) {
      while (in_flight_ < window() && may_start_another() && start_next()) throw_if_interrupted();
      if (in_flight_ == 0) return;
      // Even a budget too short for one compilation should end with a result.
      if (out_of_time() && !tally_.statuses.empty()) return evaluator_.abandon();
      auto result =
          evaluator_.collect(tally_.best ? std::optional(tally_.best->cost()) : std::nullopt);
      if (!result) {
        report(nullptr);
        continue;
      }
      --in_flight_;
      ++tally_.measured;
      if (pacing_) pacing_->note_expense(*result);
      accept(result_log_.record(std::move(*result)));
    }
  }

 private:
  // Where all in flight is compiled before any is timed, a run against the clock starts small.
  [[nodiscard]] std::size_t window() const {
    const std::size_t devices = evaluator_.devices();
    const std::size_t most =
        pacing_ && strategy_.learns() ? devices * pacing_->window() : evaluator_.capacity();
    if (!plan_.budget.seconds || !timed_on_host(instance_)) return most;
    const std::size_t to_start_with =
        instance_.device().is_cpu ? devices : evaluator_.capacity() / 4;
    return std::min<std::size_t>(most, tally_.measured + to_start_with);
  }

  [[nodiscard]] double seconds() const { return plan_.clock ? plan_.clock() : clock_.seconds(); }

  [[nodiscard]] bool out_of_time() const {
    return plan_.budget.seconds && seconds() >= *plan_.budget.seconds;
  }

  [[nodiscard]] bool may_start_another() const {
    const std::uint64_t started = tally_.statuses.size() + in_flight_;
    return started < plan_.budget.candidates.value_or(UINT64_MAX) &&
           (started == 0 || !out_of_time());
  }

  std::optional<Settings> propose() {
    if (taken_first_ < first_.size()) {
      strategy_.expect(first_[taken_first_]);
      return first_[taken_first_++];
    }
    if (plan_.first_alone) return std::nullopt;
    const auto point = strategy_.ask();
    return point ? std::optional(instance_.config_at(*point)) : std::nullopt;
  }

  bool start_next() {
    const auto config = propose();
    if (!config) return false;
    if (!proposed_.insert(config->key()).second) return true;
    if (const auto why = why_untunable(instance_, *config)) {
      ++tally_.dropped;
      const Result* known = result_log_.known_results().find(*config);
      const Result unfit = failed(*config, Status::unfit, *why);
      if (known == nullptr || known->status != Status::unfit ||
          result_log_.known_results().is_void(*known))
        result_log_.record(unfit);
      accept(unfit);
    } else if (const Result* known = result_log_.reusable(*config)) {
      ++tally_.reused;
      accept_earlier(*known);
    } else {
      evaluator_.submit(*config);
      ++in_flight_;
    }
    return true;
  }

  void accept(const Result& result) {
    tally_.count(result);
    strategy_.tell(result);
    report(&result);
  }

  void accept_earlier(Result result) {
    tally_.count(result);
    const auto first = plan_.first_costs.find(result.config.key());
    if (result.ok() && first != plan_.first_costs.end()) result.objective_cost = first->second;
    strategy_.tell(result);
    report(&result);
  }

  // Reused results cost no time, so they are left out: the estimate is of the work that remains.
  void report(const Result* latest) {
    const auto share_of = [&](std::uint64_t total) {
      const auto work = static_cast<double>(total - std::min(total, tally_.reused));
      return work > 0 ? static_cast<double>(tally_.measured) / work : 1.0;
    };
    std::vector<double> shares;
    if (const auto size = strategy_.size()) shares.push_back(share_of(*size - tally_.dropped));
    if (plan_.first_alone) shares.push_back(share_of(plan_.first.size()));
    if (plan_.budget.candidates) shares.push_back(share_of(*plan_.budget.candidates));
    if (plan_.budget.seconds) shares.push_back(seconds() / *plan_.budget.seconds);
    if (!shares.empty()) tally_.fraction_done = std::min(1.0, std::ranges::max(shares));
    if (plan_.observe) plan_.observe(tally_, latest);
  }

  const Instance& instance_;
  Strategy& strategy_;
  Evaluator& evaluator_;
  ResultLog& result_log_;
  const SearchPlan& plan_;
  Tally& tally_;
  /// A strategy that learns resumes from what earlier runs tried, so that is among these.
  std::vector<Settings> first_;
  std::optional<Pacing> pacing_;
  Stopwatch clock_;
  std::unordered_set<std::string> proposed_;
  std::size_t taken_first_ = 0;
  std::size_t in_flight_ = 0;
};

}  // namespace

void Tally::count(const Result& result) {
  if (result.status != Status::unfit) statuses[result.config.key()] = result.status;
  if (!result.ok()) first_failures.try_emplace(result.status, result);
  if (result.ok() && (!best || result.cost() < best->cost())) best = result;
}

std::uint64_t Tally::count_of(Status status) const {
  return std::ranges::count_if(statuses, [&](const auto& item) { return item.second == status; });
}

void search(const Instance& instance, Strategy& strategy, Evaluator& evaluator,
            ResultLog& result_log, const SearchPlan& plan, Tally& tally) {
  Search(instance, strategy, evaluator, result_log, plan, tally).run();
}

}  // namespace warptune

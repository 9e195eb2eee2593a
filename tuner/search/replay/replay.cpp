#include "tuner/search/replay/replay.hpp"

#include <algorithm>
#include <map>

#include "tuner/search/search.hpp"

namespace warptune {
namespace {

class RecordedMachine final : public Evaluator {
 public:
  RecordedMachine(const RecordedSpace& recorded, std::size_t jobs)
      : recorded_(recorded), jobs_(jobs) {}

  [[nodiscard]] std::size_t capacity() const override { return jobs_; }

  void submit(const Settings& config) override {
    const double compile_ms = std::max(0.0, recorded_.record_of(config).compile_ms);
    by_end_of_compiling_.emplace(now_ms_ + compile_ms, config);
  }

  std::optional<Result> collect(std::optional<double> /*best_cost*/) override {
    const auto next = by_end_of_compiling_.extract(by_end_of_compiling_.begin());
    const Record& record = recorded_.record_of(next.mapped());
    now_ms_ = std::max(now_ms_, next.key()) + std::max(0.0, record.verify_ms + record.sampling_ms);
    const double before = trial_.empty() ? 0 : trial_.back().quality;
    trial_.push_back({&record, seconds(), std::max(before, recorded_.quality_of(record))});
    return retime(next.mapped(), 0);
  }

  void abandon() override { by_end_of_compiling_.clear(); }

  Result retime(const Settings& config, double /*typical_ms*/) override {
    const Record& record = recorded_.record_of(config);
    const std::optional<double> cost = recorded_.set().cost_of(record);
    Result result;
    result.config = config;
    // Whatever the cause of a failure, it costs an evaluation.
    result.status = cost ? Status::ok : Status::launch_error;
    result.time_ms = cost.value_or(0);
    result.compile_ms = record.compile_ms;
    result.verify_ms = record.verify_ms;
    result.sampling_ms = record.sampling_ms;
    return result;
  }

  [[nodiscard]] double seconds() const { return now_ms_ / 1e3; }
  ReplayTrial take_trial() { return std::move(trial_); }

 private:
  const RecordedSpace& recorded_;
  std::size_t jobs_;
  double now_ms_ = 0;
  std::multimap<double, Settings> by_end_of_compiling_;
  ReplayTrial trial_;
};

}  // namespace

ReplayTrial replay(const RecordedSpace& recorded, const ReplayOptions& options,
                   std::uint64_t seed) {
  const auto strategy = make_strategy(
      options.strategy,
      {recorded.domain(), seed, options.budget.is_set(), options.jobs, options.priors});
  RecordedMachine machine(recorded, options.jobs);
  ResultLog result_log(recorded.instance(), {}, nullptr);
  SearchPlan plan;
  plan.budget = options.budget;
  plan.clock = [&] { return machine.seconds(); };
  Tally tally;
  search(recorded.instance(), *strategy, machine, result_log, plan, tally);
  return machine.take_trial();
}

}  // namespace warptune

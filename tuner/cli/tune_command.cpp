#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tuner/base/interrupt.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/cli/failure.hpp"
#include "tuner/cli/group_options.hpp"
#include "tuner/cli/search_options.hpp"
#include "tuner/cli/tune_jobs.hpp"
#include "tuner/run/sanitizer.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/tools/record/advice.hpp"
#include "tuner/tools/report/dispatch_summary.hpp"
#include "tuner/tools/report/progress.hpp"
#include "tuner/tools/report/summary.hpp"

namespace warptune::cli {
namespace {

/// Those of recorded spaces, by space and device.
using RecordedRuns = std::map<std::string, recorded::Runs>;

RunReport tune_with_progress(DeviceGroup& group, const TuningJob& job, const CacheLayout& cache,
                             const TuningOptions& options, RecordedRuns& recorded) {
  Progress progress(title_of(job.instance));
  const TuningOutcome outcome = group.tune(job, cache, options, progress);
  const Space& space = job.instance.space();
  if (!space.recording.empty() && space.reference != Reference::none && !outcome.ranking.empty())
    recorded[space.path.string() + job.instance.device().selector()].emplace_back(job.instance,
                                                                                  outcome);
  return {to_line(summary_json(job.instance, outcome)), summary_text(job.instance, outcome),
          outcome.error};
}

/// Adds the run to `runs`.
TuningOutcome hold_finals_with(const std::vector<Settings>& configs, const TuningJob& job,
                               const CacheLayout& cache, TuningOptions options, Json& runs) {
  options.extra_finalists = configs;
  options.retune = false;
  options.budget = {};
  Progress progress(title_of(job.instance));
  TuningOutcome outcome = tune(job, cache, options, progress);
  runs.push_back(summary_json(job.instance, outcome));
  if (!outcome.error.empty()) progress.on_warning(outcome.error);
  return outcome;
}

/// Adds the runs that checked its variants to `runs`.
RunReport dispatch_with_progress(const DispatchJob& job, const CacheLayout& cache,
                                 const TuningOptions& options, Json& runs) {
  Progress progress(title_of(job));
  const DispatchOutcome outcome = tune_dispatcher(job, cache, options, progress);
  for (const auto& [instance, check] : outcome.checks)
    runs.push_back(summary_json(instance, check));
  return {to_line(summary_json(job, outcome)), summary_text(job, outcome), outcome.error};
}

class TuneCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("spaces", request_.spaces, "FILE", "YAML or T1 spaces");
    options.add("--logged", request_.logged, "DIR",
                "Tune the problems that applications logged there, on their captured arguments");
    options.add("--device", request_.device, "DEVICE",
                "cuda:0, opencl:1, a back end or all (default: the best present)");
    options.add("--problem", request_.problem, "NAME=VALUE",
                "Tune this value in place of the listed ones; may be repeated");
    options.add(
        "--problems", request_.problems_file, "FILE",
        "Tune the shapes of this CSV or JSON file, or let them count most within the ranges");
    search_.declare(options);
    options.add_jobs(jobs_);
    options
        .add("--l2", request_.l2, "STATE",
             "The cache's state at each launch (default: the space's)")
        .choices = {"warm", "cold"};
    options.add_flag("--retune", retune_, "Measure again what earlier runs measured");
    options
        .add("--verify", request_.verify, "HOW",
             "'none' compares no output, and marks the results so")
        .choices = {"none"};
    options.add_flag("--sanitize", sanitize_, "Also run the finalists under compute-sanitizer");
    group_options_.declare(options);
    options.add_cache(cache_);
  }

  int run() override {
    search_.check();
    warm_starts_ = search_.read_warm_starts();
    const CacheLayout cache(cache_);
    const bool is_one_device = group_options_.is_one_device(request_.device);
    const std::unique_ptr<DeviceGroup> group = group_options_.make_group(request_.device);
    TuneJobs planned;
    const std::vector<TuningJob> jobs =
        group->take_jobs([&] { return plan(*group, planned); }, cache, {.jobs = jobs_});
    int status = planned.has_faults ? job_failed : done;
    // A sanitizer that is missing must show before the first search, and not after it.
    for (const TuningJob& job : jobs) static_cast<void>(sanitizer_for(job));
    for (const DispatchJob& job : planned.dispatchers) static_cast<void>(sanitizer_for(job.first));
    catch_interrupts();
    IdleWorkers idle;
    const auto options_for = [&](const TuningJob& job) {
      TuningOptions options = tuning_options(job.instance.space());
      options.sanitizer = sanitizer_for(job);
      if (is_one_device) options.workers.idle = &idle;
      return options;
    };

    Json runs = Json::array();
    Json dispatchers = Json::array();
    const auto show = [&](const RunReport& report, Json& list) {
      list.push_back(Json::parse(report.json));
      if (!json) {
        fmt::print("{}\n", report.text);
        flush_output();
      }
      if (!report.error.empty()) {
        fmt::print(stderr, "error: {}\n", report.error);
        status = job_failed;
      }
    };
    std::vector<RunReport> unprinted;
    RecordedRuns recorded;
    for (const TuningJob& job : jobs) {
      if (interrupt_signal() != 0) break;
      RunReport report = tune_with_progress(*group, job, cache, options_for(job), recorded);
      group->prints_results() ? show(report, runs) : unprinted.push_back(std::move(report));
    }
    for (const RunReport& report : group->finish(unprinted)) show(report, runs);
    if (!group->prints_results()) return done;
    for (const DispatchJob& job : planned.dispatchers) {
      if (interrupt_signal() != 0) break;
      show(dispatch_with_progress(job, cache, options_for(job.first), runs), dispatchers);
    }
    for (auto& [space, of_space] : recorded) {
      if (!is_one_device || status != done) break;
      recorded::check_at_all_problems(of_space, [&](const Instance& instance, const auto& configs) {
        if (interrupt_signal() != 0) return TuningOutcome();
        const TuningJob job(instance);
        return hold_finals_with(configs, job, cache, options_for(job), runs);
      });
    }
    const Json advice =
        give_advice(status == done && interrupt_signal() == 0 ? recorded : RecordedRuns());
    if (json) {
      print_json({{"runs", runs},
                  {"dispatchers", dispatchers},
                  {"left_out", left_out_json(planned)},
                  {"advice", advice}});
    }
    if (interrupt_signal() == 0) return status;
    fmt::print(stderr, "interrupted: all results so far are kept, and the same command resumes\n");
    return signal_base + interrupt_signal();
  }

 private:
  [[nodiscard]] Json give_advice(const RecordedRuns& all) const {
    Json list = Json::array();
    for (const auto& [space, runs] : all) {
      const auto advice = recorded::advise(runs);
      if (!advice) continue;
      list.push_back(recorded::advice_json(*advice));
      if (!json) fmt::print("{}", recorded::advice_text(*advice));
    }
    return list;
  }

  [[nodiscard]] fs::path sanitizer_for(const TuningJob& job) const {
    return sanitize_ ? find_sanitizer(job.instance.device()) : fs::path();
  }

  [[nodiscard]] TuningOptions tuning_options(const Space& space) const {
    TuningOptions options = search_.applied_to(space);
    options.warm_starts = warm_starts_;
    options.retune = retune_;
    options.workers.reuses_failures = !retune_;
    options.workers.jobs = static_cast<unsigned>(jobs_);
    group_options_.apply(options, !search_.strategy.empty());
    return options;
  }

  // A dispatcher's search needs all its results in one process.
  std::vector<TuningJob> plan(const DeviceGroup& group, TuneJobs& planned) const {
    planned = plan_tune_jobs(request_, group,
                             [&](const Space& space) { static_cast<void>(tuning_options(space)); });
    if (!planned.dispatchers.empty())
      group_options_.refuse_to_share(planned.dispatchers[0].first.instance.space());
    return std::move(planned.problems);
  }

  TuneRequest request_;
  SearchOptions search_;
  std::vector<ResultSet> warm_starts_;
  /// 0: one for each core.
  std::uint64_t jobs_ = 0;
  bool retune_ = false;
  bool sanitize_ = false;
  GroupOptions group_options_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() {
  return std::make_unique<TuneCommand>();
}

}  // namespace warptune::cli

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "tuner/base/interrupt.hpp"
#include "tuner/cli/common.hpp"
#include "tuner/cli/failure.hpp"
#include "tuner/cli/group_options.hpp"
#include "tuner/cli/search_options.hpp"
#include "tuner/run/logged_jobs.hpp"
#include "tuner/run/sanitizer.hpp"
#include "tuner/search/strategy.hpp"
#include "tuner/tools/report/progress.hpp"
#include "tuner/tools/report/summary.hpp"

namespace warptune::cli {
namespace {

// With several spaces, each takes the --problem values that it has a name for.
Settings problem_for(const Space& space, Settings given,
                     const std::vector<std::shared_ptr<const Space>>& all) {
  const auto has = [](const Space& which, const Setting& setting) {
    return std::ranges::count(which.problem, setting.name, &Variable::name) > 0;
  };
  std::erase_if(given.items, [&](const Setting& setting) {
    return !has(space, setting) &&
           std::ranges::any_of(all, [&](const auto& other) { return has(*other, setting); });
  });
  return given;
}

RunReport tune_with_progress(DeviceGroup& group, const TuningJob& job, const CacheLayout& cache,
                             const TuningOptions& options) {
  Progress progress(title_of(job.instance));
  const TuningOutcome outcome = group.tune(job, cache, options, progress);
  return {to_line(summary_json(job.instance, outcome)), summary_text(job.instance, outcome),
          outcome.error};
}

class TuneCommand final : public Command {
 public:
  void declare(OptionTable& options) override {
    options.add("spaces", spaces_, "FILE", "YAML or T1 spaces");
    options.add("--logged", logged_, "DIR",
                "Tune the problems that applications logged there, on their captured arguments");
    options.add("--device", device_, "DEVICE",
                "cuda:0, opencl:1, a back end or all (default: the best present)");
    options.add("--problem", problem_, "NAME=VALUE",
                "Tune this value in place of the listed ones; may be repeated");
    search_.declare(options);
    options.add_jobs(jobs_);
    options.add("--l2", l2_, "STATE", "The cache's state at each launch (default: the space's)")
        .choices = {"warm", "cold"};
    options.add_flag("--retune", retune_, "Measure again what earlier runs measured");
    options.add("--verify", verify_, "HOW", "'none' compares no output, and marks the results so")
        .choices = {"none"};
    options.add_flag("--sanitize", sanitize_, "Also run the finalists under compute-sanitizer");
    group_options_.declare(options);
    options.add_cache(cache_);
  }

  int run() override {
    search_.check();
    warm_starts_ = search_.read_warm_starts();
    const CacheLayout cache(cache_);
    int status = done;
    const std::unique_ptr<DeviceGroup> group = group_options_.make_group(device_);
    const std::vector<TuningJob> jobs = group->take_jobs(
        [&] { return logged_.empty() ? plan_jobs(*group) : logged_jobs(*group, status); }, cache,
        {.jobs = jobs_});
    // A sanitizer that is missing must show before the first search, and not after it.
    for (const TuningJob& job : jobs) static_cast<void>(sanitizer_for(job));
    catch_interrupts();

    Json runs = Json::array();
    const auto show = [&](const RunReport& report) {
      runs.push_back(Json::parse(report.json));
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
    for (const TuningJob& job : jobs) {
      if (interrupt_signal() != 0) break;
      TuningOptions options = tuning_options(job.instance.space());
      options.sanitizer = sanitizer_for(job);
      RunReport report = tune_with_progress(*group, job, cache, options);
      group->prints_results() ? show(report) : unprinted.push_back(std::move(report));
    }
    for (const RunReport& report : group->finish(unprinted)) show(report);
    if (!group->prints_results()) return done;
    if (json) print_json({{"runs", runs}});
    if (interrupt_signal() == 0) return status;
    fmt::print(stderr, "interrupted: all results so far are kept, and the same command resumes\n");
    return signal_base + interrupt_signal();
  }

 private:
  [[nodiscard]] fs::path sanitizer_for(const TuningJob& job) const {
    return sanitize_ ? find_sanitizer(job.instance.device()) : fs::path();
  }

  [[nodiscard]] TuningOptions tuning_options(const Space& space) const {
    TuningOptions options = options_stated_by(space);
    if (!search_.strategy.empty()) options.strategy = search_.strategy;
    if (!search_.budgets.empty()) options.budget = search_.budget();
    options.seed = search_.seed;
    options.warm_starts = warm_starts_;
    options.retune = retune_;
    options.workers.reuses_failures = !retune_;
    options.workers.jobs = static_cast<unsigned>(jobs_);
    group_options_.apply(options, !search_.strategy.empty());
    return options;
  }

  [[nodiscard]] std::vector<TuningJob> logged_jobs(const DeviceGroup& group, int& status) const {
    if (!problem_.empty())
      throw InputError("--logged names the problems, so it takes no --problem");
    LoggedRequest request{logged_, {}, device_, {}};
    if (!l2_.empty()) request.l2 = l2_ == "cold" ? L2State::cold : L2State::warm;
    request.verifies = verify_.empty();
    for (const std::string& path : spaces_) request.spaces.push_back(load_space(path));
    LoggedJobs planned = plan_logged_jobs(request);
    for (const std::string& warning : planned.warnings) warn(warning);
    for (const std::string& fault : planned.faults) fmt::print(stderr, "error: {}\n", fault);
    if (!planned.faults.empty()) status = job_failed;
    for (TuningJob& job : planned.jobs) job.instance = group.on_own_device(job.instance);
    return std::move(planned.jobs);
  }

  // Every mistake in every space shows before the first one compiles.
  [[nodiscard]] std::vector<TuningJob> plan_jobs(const DeviceGroup& group) const {
    if (spaces_.empty()) throw InputError("a space is required, or --logged with a problem log");
    const Settings given = given_problem(problem_);
    std::vector<std::shared_ptr<const Space>> spaces;
    for (const std::string& path : spaces_) {
      Space space = *load_space(path);
      static_cast<void>(tuning_options(space));
      if (!l2_.empty()) space.l2 = l2_ == "cold" ? L2State::cold : L2State::warm;
      if (!verify_.empty()) drop_reference(space);
      spaces.push_back(std::make_shared<const Space>(std::move(space)));
    }
    std::vector<TuningJob> jobs;
    for (const auto& space : spaces) {
      for (const DeviceInfo& device : group.devices_for(*space, device_for(device_, *space))) {
        for (const Settings& problem :
             list_problems(*space, device, problem_for(*space, given, spaces))) {
          jobs.emplace_back(Instance(space, device, problem));
        }
      }
    }
    return jobs;
  }

  std::vector<std::string> spaces_;
  std::string logged_;
  std::string device_;
  std::vector<std::string> problem_;
  SearchOptions search_;
  std::vector<ResultSet> warm_starts_;
  /// 0: one for each core.
  std::uint64_t jobs_ = 0;
  std::string l2_;
  bool retune_ = false;
  std::string verify_;
  bool sanitize_ = false;
  GroupOptions group_options_;
  std::string cache_;
};

}  // namespace

std::unique_ptr<Command> make_tune_command() {
  return std::make_unique<TuneCommand>();
}

}  // namespace warptune::cli

#include "tuner/workers/shape_timer.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "core/space/enumerate.hpp"
#include "core/space/metrics.hpp"
#include "core/space/problems.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/base/statistics.hpp"

namespace warptune {

ShapeTimer::ShapeTimer(const Instance& any_problem, const BinaryStore& store,
                       const WorkerOptions& options, Warn warn)
    : pool_(any_problem, store,
            {options.program,
             options.jobs > 0 ? options.jobs
                              : usual_compile_workers(any_problem.device(), options.sharers),
             options.reuses_failures, options.idle}),
      measurer_(options.program, any_problem, options.idle),
      watch_(any_problem.device(), monitor_of(any_problem.device()), std::move(warn), options),
      takes_turns_(timed_on_host(any_problem)) {
  for (const Variable& dimension : any_problem.space().problem) {
    if (reaches_code(any_problem.space(), dimension))
      compiled_dimensions_.push_back(dimension.name);
  }
}

const ShapeTimer::Digests& ShapeTimer::request(const Instance& instance, const Settings* config) {
  std::string key =
      config != nullptr ? config->key() : "reference " + default_config(instance).key();
  for (const std::string& name : compiled_dimensions_)
    key += '\n' + instance.problem().find(name)->repr();
  const auto [known, is_new] = digests_.try_emplace(key);
  if (!is_new) return known->second;
  for (CompileJob& job :
       config != nullptr ? compile_jobs(instance, *config) : reference_compile_jobs(instance)) {
    // The pool would make a lost binary again for its own problem, so it must keep the request.
    if (!compiled_dimensions_.empty()) job.kernel.clear();
    known->second.push_back(pool_.request(std::move(job)));
  }
  return known->second;
}

void ShapeTimer::compile_ahead(const Instance& instance, std::span<const Settings> configs) {
  for (const Settings& config : configs) request(instance, &config);
}

const std::vector<std::string>& ShapeTimer::compile(const Instance& instance,
                                                    const Settings& config) {
  const Digests& digests = request(instance, &config);
  await_compilers(digests);
  return digests;
}

std::size_t ShapeTimer::compiled() const {
  std::set<std::string> fresh;
  for (const auto& [key, digests] : digests_) {
    for (const std::string& digest : digests) {
      const CompileOutcome* outcome = pool_.outcome(digest);
      if (outcome != nullptr && outcome->compiled_now) fresh.insert(digest);
    }
  }
  return fresh.size();
}

// Where compiling would disturb the timing, or needs the device's one context, all is compiled
// first.
void ShapeTimer::await_compilers(const Digests& digests) {
  const Stopwatch watch;
  const auto is_done = [&] {
    const auto has = [&](const std::string& digest) { return pool_.outcome(digest) != nullptr; };
    return takes_turns_ || pool_.uses_one_process() ? pool_.is_idle()
                                                    : std::ranges::all_of(digests, has);
  };
  for (pool_.collect(); !is_done(); pool_.collect()) {
    throw_if_interrupted();
    if (pool_.uses_one_process()) measurer_.stop();
    pool_.dispatch(CompilePool::Order::as_requested);
    WorkerProcess::wait_for_any(pool_.busy_workers());
  }
  if (pool_.uses_one_process()) pool_.release_idle_workers();
  compile_seconds_ += watch.seconds();
}

std::optional<Result> ShapeTimer::read_binaries(const Settings& config, const Digests& digests,
                                                std::vector<std::string>& binaries) const {
  for (const std::string& digest : digests) {
    const CompileOutcome& outcome = *pool_.outcome(digest);
    if (outcome.status != Status::ok) {
      Result failure = failed(config, outcome.status, outcome.log);
      failure.blame = outcome.blame;
      return failure;
    }
    binaries.push_back(pool_.binary(digest));
  }
  return std::nullopt;
}

Result ShapeTimer::await_measurer() {
  for (;;) {
    throw_if_interrupted();
    if (auto result = measurer_.poll()) return std::move(*result);
    pool_.collect();
    if (!takes_turns_ && !pool_.uses_one_process())
      pool_.dispatch(CompilePool::Order::as_requested);
    std::vector<WorkerProcess*> busy = pool_.busy_workers();
    busy.push_back(measurer_.process());
    WorkerProcess::wait_for_any(busy);
  }
}

Result ShapeTimer::prepare() {
  const Instance& instance = *instance_;
  if (instance.space().driver) measurer_.stop();
  if (!pool_.uses_one_process()) measurer_.warm_up();
  Digests all = request(instance, nullptr);
  Digests& support = digests_["support"];
  if (support.empty())
    support = {pool_.request({support_kernel_request(instance.device().backend)})};
  all.push_back(support[0]);
  await_compilers(all);
  const Settings config = default_config(instance);
  std::vector<std::string> binaries;
  if (auto failure = read_binaries(config, all, binaries)) return std::move(*failure);
  Json job{
      {"variation", Variation{instance.problem()}}, {"support", binaries.back()}, {"report", true}};
  binaries.pop_back();
  job["binaries"] = binaries;
  for (;;) {
    measurer_.start_check(config, job, instance.space().limits.run_seconds);
    try {
      Result result = await_measurer();
      // An earlier candidate may have left the process damaged.
      if (result.ok() || !measurer_.last_job_had_predecessors()) return result;
    } catch (const DeviceError&) {
      if (pool_.uses_one_process() || !instance.device().traits().compiles_in_driver) throw;
      pool_.use_one_process();
      measurer_.never_leave_idle();
    }
    measurer_.stop();
  }
}

Result ShapeTimer::run_reference(const Instance& instance) {
  watch_.look();
  instance_ = instance;
  Result result = prepare();
  report_ = measurer_.report_on_reference();
  return result;
}

Result ShapeTimer::time(const Settings& config, std::optional<double> best_ms) {
  // Hundreds of shapes even out what the finals' many samples do for one.
  const std::size_t most_samples = takes_turns_ ? 5 : 3;
  const Digests& digests = compile(*instance_, config);
  std::vector<std::string> binaries;
  if (auto failure = read_binaries(config, digests, binaries)) return std::move(*failure);
  for (bool was_repeated = false;; was_repeated = true) {
    if (!measurer_.has_reference()) {
      if (const Result reference = prepare(); !reference.ok()) {
        throw Error(fmt::format("{} has stopped working: {}", instance_->device().selector(),
                                reference.message));
      }
    }
    measurer_.start_measure(config, binaries, {best_ms, most_samples});
    Result result = await_measurer();
    const bool may_have_passed = !result.condemns() || result.status == Status::out_of_bounds ||
                                 result.status == Status::crashed;
    if (!was_repeated &&
        (result.ok() ? result.disturbance == Disturbance::suspended : may_have_passed))
      continue;
    result.binaries = digests;
    if (result.ok() && is_usable_time(result.time_ms))
      result.objective_cost = objective_cost(*instance_, config, {result.time_ms, result.watts});
    return result;
  }
}

}  // namespace warptune

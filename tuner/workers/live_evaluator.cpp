#include "tuner/workers/live_evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cache/blame.hpp"
#include "core/program/compiler_identity.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/metrics.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/interrupt.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/workers/sharing/same_work.hpp"

namespace warptune {
namespace {

// A call of nvcc costs little more for many candidates than for one, so many should be waiting.
std::size_t candidates_in_flight(const Space& space, std::size_t compilers) {
  const std::size_t usual = std::max<std::size_t>(8, 4 * compilers);
  return may_use_nvcc(space) ? std::max(usual, std::min<std::size_t>(32 * compilers, 256)) : usual;
}

}  // namespace

LiveEvaluator::LiveEvaluator(const Instance& instance, const BinaryStore& store,
                             const WorkerOptions& options, Warn warn)
    : instance_(instance),
      compilers_(options.jobs > 0 ? options.jobs
                                  : usual_compile_workers(instance.device(), options.sharers)),
      capacity_(candidates_in_flight(instance.space(), compilers_)),
      options_(options),
      pool_(instance, store, {options.program, compilers_, options.reuses_failures, options.idle}),
      measurer_(options.program, instance, options.idle),
      warn_(std::move(warn)),
      reference_{default_config(instance), {}, {}} {}

std::size_t LiveEvaluator::compiled_at_once() const {
  constexpr std::size_t worthwhile_for_nvcc = 16;
  return std::max(compilers_, may_use_nvcc(instance_.space()) ? worthwhile_for_nvcc : 1);
}

std::vector<std::string> LiveEvaluator::request_all(std::vector<CompileJob> jobs) {
  std::vector<std::string> digests;
  for (CompileJob& job : jobs) digests.push_back(pool_.request(std::move(job)));
  return digests;
}

bool LiveEvaluator::is_compiled(const Candidate& candidate) const {
  return std::ranges::all_of(candidate.digests, [&](const std::string& digest) {
    return pool_.outcome(digest) != nullptr;
  });
}

std::vector<std::string> LiveEvaluator::binaries_of(const Candidate& candidate) const {
  std::vector<std::string> binaries;
  for (const std::string& digest : candidate.digests) binaries.push_back(pool_.binary(digest));
  return binaries;
}

void LiveEvaluator::request_prerequisites() {
  reference_.digests = request_all(reference_compile_jobs(instance_));
  support_digest_ = pool_.request({support_kernel_request(instance_.device().backend)});
}

void LiveEvaluator::enqueue(const Settings& config, std::optional<double> typical_ms) {
  if (watch_) {
    watch_->look();
  } else {
    watch_.emplace(instance_.device(), monitor_of(instance_.device()), warn_, options_);
  }
  if (support_digest_.empty()) request_prerequisites();
  queue_.push_back({config, request_all(compile_jobs(instance_, config)), typical_ms});
}

void LiveEvaluator::submit(const Settings& config) {
  enqueue(config, std::nullopt);
}

Result LiveEvaluator::retime(const Settings& config, double typical_ms) {
  enqueue(config, typical_ms);
  for (;;) {
    if (auto result = advance(std::nullopt, true)) return std::move(*result);
  }
}

void LiveEvaluator::abandon() {
  queue_.clear();
  being_measured_.reset();
  unconfirmed_failure_.reset();
  pool_.stop();
  if (measurer_.busy()) measurer_.stop();
  support_digest_.clear();
}

std::optional<Result> LiveEvaluator::collect(std::optional<double> best_cost) {
  auto result = advance(best_cost, options_.collect_waits);
  if (!result) return result;
  // A caller that gives no cost to beat may score this result by other means than its time.
  if (best_cost) {
    const bool has_cost = result->ok() && is_usable_time(result->time_ms);
    start_ahead(has_cost ? std::min(*best_cost, result->cost()) : *best_cost);
  }
  watch_->look();
  return result;
}

std::optional<Result> LiveEvaluator::advance(std::optional<double> best_cost, bool may_wait) {
  throw_if_interrupted();
  pool_.collect();
  if (pool_.uses_one_process() && !uses_one_process_) use_one_process();
  if (auto result = take_measurement()) {
    note_surroundings(*result);
    remember(*result);
    return result;
  }
  if (auto result = take_compile_failure()) {
    note_surroundings(*result);
    return result;
  }
  if (auto result = take_repeated_work()) return result;
  dispatch(best_cost);
  if (!may_wait) return std::nullopt;
  std::vector<WorkerProcess*> busy = pool_.busy_workers();
  if (measurer_.busy()) busy.push_back(measurer_.process());
  WorkerProcess::wait_for_any(busy);
  return std::nullopt;
}

void LiveEvaluator::warn_once(const std::string& message) {
  if (warned_.insert(message).second) warn_(message);
}

void LiveEvaluator::note_surroundings(Result& result) {
  if (result.blame != Blame::kernel) {
    warn_once(
        "a candidate failed for a reason that may lie outside the kernel, such as a lack of "
        "memory. The next run tries such candidates again");
  }
  if (!result.ok()) return;
  if (result.disturbance != Disturbance::none) {
    warn_once(
        fmt::format("candidates were {}. Their times may be too long, and the next run "
                    "measures them again",
                    describe(result.disturbance)));
  }
  result.disturbance = std::max(result.disturbance, watch_->throttling());
}

std::optional<Result> LiveEvaluator::take_compile_failure() {
  if (auto failure = compile_failure(reference_)) fail_reference(std::move(*failure));
  for (auto candidate = queue_.begin(); candidate != queue_.end(); ++candidate) {
    auto failure = compile_failure(*candidate);
    if (!failure) continue;
    Result result = annotate(std::move(*failure), *candidate);
    queue_.erase(candidate);
    return result;
  }
  return std::nullopt;
}

void LiveEvaluator::remember(const Result& result) {
  if (!result.work.empty() && result.blame == Blame::kernel)
    work_done_.try_emplace(result.work, result);
}

const Result* LiveEvaluator::result_of_same_work(Candidate& candidate) {
  if (instance_.space().driver || candidate.typical_ms || !is_compiled(candidate)) return nullptr;
  if (candidate.work.empty()) {
    const Binary binary = unpack_binary(pool_.binary(candidate.digests[0])).value();
    candidate.work = digest_of_work(instance_, candidate.config, binary);
  }
  const auto done = work_done_.find(candidate.work);
  return done == work_done_.end() ? nullptr : &done->second;
}

std::optional<Result> LiveEvaluator::take_repeated_work() {
  for (auto candidate = queue_.begin(); candidate != queue_.end(); ++candidate) {
    const Result* done = result_of_same_work(*candidate);
    if (done == nullptr) continue;
    Result result = *done;
    result.compile_ms = result.verify_ms = result.sampling_ms = 0;
    result = annotate(std::move(result), *candidate);
    queue_.erase(candidate);
    return result;
  }
  return std::nullopt;
}

std::optional<Result> LiveEvaluator::take_measurement() {
  std::optional<Result> result = poll_measurer();
  if (!result) return std::nullopt;
  if (!being_measured_) {
    if (!result->ok() && measurer_.last_job_had_predecessors()) {
      measurer_.stop();  // An earlier problem's candidates may have left the process damaged.
      return std::nullopt;
    }
    if (!result->ok() && device_has_worked_) fail_device(result->message);
    if (!result->ok()) fail_reference(std::move(*result));
    device_has_worked_ = true;
    if (uses_one_process_) {
      warn_once(instance_.device().selector() +
                " admits one process at a time, so compiling and timing take turns");
    }
    if (measurer_.is_mps_client()) {
      warn_once(instance_.device().selector() +
                " is shared through MPS. Other clients lengthen the times, and a candidate that "
                "crashes or hangs can make them fail. Tune without MPS if you can");
    }
    if (!result->message.empty()) warn_once(result->message);
    return std::exchange(unconfirmed_failure_, std::nullopt);
  }
  Candidate candidate = std::move(*being_measured_);
  being_measured_.reset();
  // An earlier candidate's stray write may have done this, and on the host it can reach anything in
  // the process. So the blame must hold in a fresh one.
  const bool doubtful = result->status == Status::out_of_bounds ||
                        (result->status == Status::crashed && timed_on_host(instance_));
  const bool may_have_passed =
      result->blame == Blame::surroundings || result->disturbance == Disturbance::suspended;
  if ((doubtful && measurer_.last_job_had_predecessors()) ||
      (may_have_passed && !std::exchange(candidate.was_repeated, true))) {
    queue_.push_front(std::move(candidate));
    return std::nullopt;
  }
  if (measurer_.has_reference()) return annotate(std::move(*result), candidate);
  unconfirmed_failure_ = annotate(std::move(*result), candidate);
  return std::nullopt;
}

std::optional<Result> LiveEvaluator::poll_measurer() {
  try {
    return measurer_.poll();
  } catch (const InputError&) {
    throw;
  } catch (const DeviceError& error) {
    if (!uses_one_process_ && instance_.device().traits().compiles_in_driver) {
      use_one_process();
      return std::nullopt;
    }
    if (device_has_worked_) fail_device(error.what());
    throw;
  } catch (const Error& error) {
    if (device_has_worked_) fail_device(error.what());
    throw;
  }
}

void LiveEvaluator::fail_device(const std::string& cause) const {
  throw Error(fmt::format(
      "{} has stopped working: {}. All results so far are kept, and the same command resumes.",
      instance_.device().selector(), cause));
}

std::optional<Result> LiveEvaluator::compile_failure(const Candidate& candidate) const {
  if (!is_compiled(candidate)) return std::nullopt;
  for (const std::string& digest : candidate.digests) {
    const CompileOutcome& outcome = *pool_.outcome(digest);
    if (outcome.status == Status::ok) continue;
    Result result = failed(candidate.config, outcome.status, outcome.log);
    result.blame = outcome.blame;
    if (outcome.status == Status::timeout) {
      result.overrun = Overrun{true, instance_.space().limits.compile_seconds};
    }
    return result;
  }
  return std::nullopt;
}

void LiveEvaluator::fail_reference(Result result) {
  const Space& space = instance_.space();
  const bool is_default = !space.reference_kernel && space.reference != Reference::caller;
  if (is_default) result = annotate(std::move(result), reference_);
  const std::string message =
      fmt::format("nothing can be verified, because the reference ({}) failed with {}: {}",
                  describe_reference(instance_), name_of(result.status), result.message);
  const auto integers = std::ranges::find_if(space.buffers, has_unbounded_integers);
  std::string advice;
  if (!result.condemns()) {
    advice = ". The cause lies outside the kernel, so nothing is stored against it";
  } else if (integers != space.buffers.end() &&
             (result.status == Status::crashed || result.status == Status::out_of_bounds)) {
    advice = fmt::format(
        ". '{}' has no fill, so it holds any integers. If they are indices, name their range, as "
        "in 'fill: {{random: [0, n]}}'",
        integers->name);
  }
  throw ReferenceFailed(std::move(result), message + advice);
}

Result LiveEvaluator::annotate(Result result, const Candidate& candidate) {
  result.config = candidate.config;
  result.binaries = candidate.digests;
  result.work = candidate.work;
  if (result.ok() && is_usable_time(result.time_ms))
    result.objective_cost =
        objective_cost(instance_, result.config, {result.time_ms, result.watts});
  for (const std::string& digest : candidate.digests) {
    // Of the candidates that share a binary, the first bears its cost.
    const CompileOutcome& outcome = *pool_.outcome(digest);
    if (outcome.compiled_now && compiled_.insert(digest).second)
      result.compile_ms += outcome.milliseconds;
  }
  return result;
}

}  // namespace warptune

#include "tuner/measure/measurer.hpp"

#include <fmt/core.h>

#include "cache/blame.hpp"
#include "core/space/metrics.hpp"
#include "core/support/clock.hpp"
#include "core/support/text.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/base/statistics.hpp"
#include "tuner/measure/array_file.hpp"

namespace warptune {
namespace {

constexpr double longest_warmed_loop_ms = 5;

std::size_t flushed_bytes(const DeviceInfo& device) {
  // OpenCL runtimes for GPUs report some other cache, or none: NVIDIA's gives 4 MiB for an H100.
  const bool trusted = device.traits().reports_l2_size || device.is_cpu;
  const std::uint64_t at_least = trusted ? 0 : std::uint64_t{256} << 20;
  return std::min(std::max(2 * device.l2_bytes, at_least), device.max_buffer_bytes);
}

// A host loop may wait for the device itself, so its own samples cannot show whether launches do.
void try_gate(const DeviceResources& resources) {
  const auto memory = resources.context.allocate(2 * guard_bytes);
  const auto launch = [&] { resources.checks.write_guards(memory->handle(), 0, 0); };
  for (const bool gated : {false, true})
    resources.queue.time({.prepare = {}, .work = launch, .gated = gated, .started = {}});
}

}  // namespace

Measurer::Measurer(const Instance& instance, KeptResources& kept, const Binary& support_kernel,
                   Announce announce, bool has_guards)
    : space_(instance.space()),
      announce_(std::move(announce)),
      checks_(kept.context(), kept.queue(), kept.load(support_kernel)),
      resources_{instance, kept.context(), kept.queue(), checks_, has_guards},
      arguments_(resources_),
      trial_context_{resources_, kept, arguments_, announce_, {}},
      power_meter_(power_meter_for(instance)) {
  // One candidate that blocks, or a stalled host, must not cost every later problem its gate.
  resources_.queue.forget_synchronous_launches();
  if (space_.driver) driver_.emplace(trial_context_);
  if (space_.driver && has_guards) try_gate(resources_);
  if (space_.l2 == L2State::warm) return;
  const std::size_t bytes = flushed_bytes(resources_.context.info());
  cache_flusher_ = resources_.context.allocate(bytes);
  trial_context_.flush_cache = [this, bytes] {
    resources_.queue.fill({cache_flusher_->handle(), 0}, 0, bytes);
  };
  trial_context_.flush_cache();
}

Result Measurer::attempt(const Settings& config, const std::function<void(Result&)>& steps) {
  Result result;
  result.config = config;
  std::optional<Fault> fault;
  Evidence evidence;
  try {
    steps(result);
  } catch (const Rejection& rejection) {
    fault = rejection.fault;
  } catch (const LaunchRefused& refusal) {
    fault = {Status::launch_error, refusal.what()};
    is_corrupted_ = is_corrupted_ || !device_responds();
  } catch (const DeviceFault& crash) {
    fault = {Status::crashed, crash.what()};
  } catch (const DeviceError& error) {
    fault = {Status::launch_error, error.what()};
    evidence.is_external = true;
  } catch (const std::bad_alloc&) {
    fault = {Status::launch_error, "the host is out of memory"};
    evidence.is_external = true;
  }
  if (!fault) {
    if (resources_.queue.launches_are_synchronous()) result.disturbance = Disturbance::no_gate;
    if (!result.samples_ms.empty()) result.time_ms = median(result.samples_ms);
    return result;
  }
  result.status = fault->status;
  result.message = fault->message;
  result.blame = blame_for(result.status, result.message, evidence);
  result.samples_ms.clear();
  if (result.status == Status::timeout) {
    result.overrun = Overrun{false, space_.limits.run_seconds};
  }
  // Only a checked launch is known to have left the inputs alone.
  // A failed allocation leaves them half made.
  is_corrupted_ = is_corrupted_ || result.status >= Status::out_of_bounds || !result.condemns();
  return result;
}

// A device that has failed refuses every launch, which says nothing of the candidates.
bool Measurer::device_responds() {
  announce_(Activity::housekeeping);
  try {
    static_cast<void>(arguments_.copies_intact());
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::unique_ptr<Trial> Measurer::load(const KernelSpec& kernel, const Settings& config,
                                      const std::vector<Binary>& binaries) {
  announce_(Activity::compiling);
  if (driver_) return driver_->make_trial(config, binaries);
  return make_kernel_trial(trial_context_, kernel, config, binaries.at(0));
}

double Measurer::first_run(Trial& trial) {
  trial.prepare();
  const double elapsed_ms = trial.first_run();
  if (const double limit = space_.limits.run_seconds; elapsed_ms > limit * 1e3) {
    throw Rejection({Status::timeout, fmt::format("a run took {}, and run_seconds is {}",
                                                  format_duration(elapsed_ms), limit)});
  }
  return elapsed_ms;
}

void Measurer::save_outputs(Trial& trial, const fs::path& folder) {
  if (folder.empty()) return;
  trial.conclude();  // This brings the outputs in. A fault in them shows when they are verified.
  announce_(Activity::housekeeping);
  for (const Output& output : arguments_.read_outputs()) {
    replace_file(folder / (replace_all(output.name, "/", "_") + ".npy"),
                 npy_header(output.type, output.shape) + output.bytes);
  }
}

void Measurer::verify(Trial* trial, Result& result, std::string_view occasion) {
  const Stopwatch watch;
  const std::optional<Fault> own = trial != nullptr ? trial->conclude() : std::nullopt;
  announce_(Activity::housekeeping);
  std::optional<Fault> fault = arguments_.check();
  if (fault && fault->status == Status::wrong_result && !arguments_.copies_intact()) {
    fault = {Status::out_of_bounds, "it wrote far outside its buffers"};
  }
  if (own && (!fault || own->status >= fault->status)) fault = own;
  // A caller's comparison cannot be widened for other inputs, so there the tolerances may also
  // let a candidate pass.
  if (caller_compares(space_) &&
      (fault ? fault->is_beyond_tolerance : trial != nullptr && !variation_))
    fault = callers_comparison_.judge(space_, arguments_, result.config);
  result.verify_ms += watch.milliseconds();
  if (fault) throw Rejection({fault->status, fmt::format("{}{}", occasion, fault->message)});
}

// Without restoring, each launch builds on the last, so only a stray write is sure to be a fault.
void Measurer::verify_again(Trial& trial, Result& result, std::string_view occasion) {
  if (space_.restores_buffers) return verify(&trial, result, occasion);
  announce_(Activity::housekeeping);
  if (const auto fault = arguments_.check(); fault && fault->status == Status::out_of_bounds)
    throw Rejection({fault->status, fmt::format("{}{}", occasion, fault->message)});
}

// An objective that is not proportional to time has no best time, so any call may be a close one.
bool Measurer::trusts_few_timings(std::optional<double> best_ms) const {
  return !resources_.context.info().is_cpu && !driver_ &&
         (best_ms || objective_of(space_) == nullptr);
}

bool Measurer::needs_no_sample(double first_ms, std::optional<double> best_ms) const {
  if (driver_) return false;  // It may set things up in its first run, for any length of time.
  if (hopeless_at_first_launch(first_ms, best_ms)) return true;
  return trusts_few_timings(best_ms) && !power_meter_ && first_launch_suffices(first_ms, best_ms);
}

void Measurer::take_samples(Trial& trial, double first_ms, const Sampling& sampling,
                            Result& result) {
  const std::optional<double>& best_ms = sampling.best_ms;
  const Stopwatch watch;
  std::vector<double>& samples = result.samples_ms;
  const bool noisy = resources_.context.info().is_cpu || driver_;
  // A batch that is too short overstates the time, and each new length costs a graph. So a sample
  // is taken again only if it calls for a quarter more launches, and shows no clear loser.
  double expected_ms = expected_from_first_launch(first_ms, best_ms);
  for (bool is_too_short = true; is_too_short;) {
    samples = {trial.sample(expected_ms)};
    const bool clear_loser = !needs_more_samples(samples, best_ms, noisy) && samples[0] > 0.05;
    const std::size_t length = trial.batch_length(expected_ms);
    is_too_short = !clear_loser && 4 * trial.batch_length(samples[0]) > 5 * length;
    if (is_too_short || length == 1) expected_ms = samples[0];
  }
  const std::size_t most = std::min(sampling.most_samples, space_.most_samples.value_or(SIZE_MAX));
  while (is_usable_time(samples.back()) && samples.size() < most &&
         needs_more_samples(samples, best_ms, noisy) &&
         !(trusts_few_timings(best_ms) && is_settled(first_ms, samples, best_ms))) {
    samples.push_back(trial.sample(expected_ms));
  }
  result.sampling_ms = watch.milliseconds();
}

void Measurer::read_power(Trial& trial, Result& result) {
  if (!power_meter_ || !is_usable_time(result.samples_ms.back())) return;
  const Stopwatch watch;
  result.watts = power_meter_->watts_during([&] { trial.keep_busy(result.samples_ms.back()); });
  result.sampling_ms += watch.milliseconds();
}

Result Measurer::measure(const Settings& config, const std::vector<Binary>& binaries,
                         const Sampling& sampling, const fs::path& outputs_folder) {
  return attempt(config, [&](Result& result) {
    if (!binaries.empty()) result.resources = binaries[0].resources;
    const auto trial = load(space_.kernels[0], config, binaries);
    trial->describe_resources(result);
    const double first_ms = first_run(*trial);
    save_outputs(*trial, outputs_folder);
    verify(trial.get(), result, "");
    if (needs_no_sample(first_ms, sampling.best_ms)) {
      result.samples_ms = {first_ms};
      result.sampling_ms = first_ms;
      return;
    }
    take_samples(*trial, first_ms, sampling, result);
    read_power(*trial, result);
    verify_again(*trial, result, "after repeated runs, ");
  });
}

Result Measurer::launch_once(const Instance& instance, DeviceContext& context,
                             const Binary& support_kernel, const Settings& config,
                             const std::vector<Binary>& binaries, const fs::path& outputs_folder) {
  context.allow_profiling(false);
  KeptResources kept(context);
  Measurer measurer(
      instance, kept, support_kernel, [](Activity) {}, false);
  return measurer.attempt(config, [&](Result& result) {
    const auto trial = measurer.load(instance.space().kernels[0], config, binaries);
    trial->describe_resources(result);
    trial->prepare();
    context.allow_profiling(true);
    trial->first_run();
    context.allow_profiling(false);
    measurer.save_outputs(*trial, outputs_folder);
  });
}

Result Measurer::retime(const Settings& config, const std::vector<Binary>& binaries,
                        double typical_ms) {
  return attempt(config, [&](Result& result) {
    std::unique_ptr<Trial>& trial = finalists_[config.key()];
    if (!trial) {
      trial = load(space_.kernels[0], config, binaries);
      first_run(*trial);
      verify(trial.get(), result, "in the finals, ");
    }
    trial->prepare();
    // A kernel warms itself up within its sample. A loop's last run may be long ago.
    if (driver_ && typical_ms < longest_warmed_loop_ms) trial->sample(typical_ms);
    result.samples_ms = {trial->sample(typical_ms)};
    read_power(*trial, result);
    verify_again(*trial, result, "in the finals, ");
  });
}

}  // namespace warptune

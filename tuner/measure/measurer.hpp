#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/support/files.hpp"
#include "tuner/measure/callers_functions.hpp"
#include "tuner/measure/host_loop_runner.hpp"
#include "tuner/measure/power_meter.hpp"
#include "tuner/measure/trial.hpp"

namespace warptune {

struct Sampling {
  /// The time to beat. One that is far behind it gets few samples.
  std::optional<double> best_ms;
  std::size_t most_samples = SIZE_MAX;
};

/// Verifies and times candidates on a device. A candidate may hang it or ruin its context, so it
/// lives in a worker process. `binaries` are those of the kernels that a configuration uses.
class Measurer {
 public:
  Measurer(const Instance& instance, KeptResources& kept, const Binary& support_kernel,
           Announce announce, bool has_guards = true);

  /// Fixes what candidates must match. The message of a valid result is a warning. The instance
  /// must be that of `variation`, where there is one.
  Result run_reference(const Settings& config, const std::vector<Binary>& binaries,
                       const std::optional<Variation>& variation = {});

  /// Verifies a finalist without timing it.
  Result check_finalist(const Settings& config, const std::vector<Binary>& binaries,
                        bool on_other_poisons);
  /// Puts the reference through that check, to tell whose fault a finalist's failure is. A valid
  /// result means that the reference can be trusted. Later checks allow what it does itself.
  Result examine_reference(const Settings& config, const std::vector<Binary>& binaries);
  [[nodiscard]] const ReferenceReport& report_on_reference();

  /// Verifies, samples until its standing is clear, and verifies again.
  /// What the first run leaves in the outputs is saved in `outputs_folder`, unless that is empty.
  Result measure(const Settings& config, const std::vector<Binary>& binaries,
                 const Sampling& sampling, const fs::path& outputs_folder = {});

  /// One run that is neither checked nor timed, and the only one that a profiler is shown.
  static Result launch_once(const Instance& instance, DeviceContext& context,
                            const Binary& support_kernel, const Settings& config,
                            const std::vector<Binary>& binaries, const fs::path& outputs_folder);

  /// One more verified sample of a finalist, which stays loaded: `binaries` are needed the first
  /// time alone. Finalists given the same `typical_ms` are timed in batches of the same length.
  Result retime(const Settings& config, const std::vector<Binary>& binaries, double typical_ms);

  /// Whether a candidate has damaged more than its own arguments, so that no later verdict of
  /// this measurer could be trusted.
  [[nodiscard]] bool is_corrupted() const { return is_corrupted_; }

 private:
  Result attempt(const Settings& config, const std::function<void(Result&)>& steps);
  bool device_responds();
  std::unique_ptr<Trial> load(const KernelSpec& kernel, const Settings& config,
                              const std::vector<Binary>& binaries);
  double first_run(Trial& trial);
  void save_outputs(Trial& trial, const fs::path& folder);
  void verify(Trial* trial, Result& result, std::string_view occasion);
  /// After timed launches.
  void verify_again(Trial& trial, Result& result, std::string_view occasion);
  // measurer_checks.cpp has these, and the public functions above that only verify.
  std::unique_ptr<Trial> load_reference(const Settings& config,
                                        const std::vector<Binary>& binaries);
  void run_on_other_poisons(Trial& trial, bool is_reference, Result& result);
  void settle_unwritten(Trial& reference, Result& result);
  void excuse_sensitive_elements(Trial& reference);
  void widen_tolerances();
  void refuse_useless_reference() const;
  std::vector<OutputFacts> output_facts();

  [[nodiscard]] bool trusts_few_timings(std::optional<double> best_ms) const;
  [[nodiscard]] bool needs_no_sample(double first_ms, std::optional<double> best_ms) const;
  void take_samples(Trial& trial, double first_ms, const Sampling& sampling, Result& result);
  void read_power(Trial& trial, Result& result);

  const Space& space_;
  Announce announce_;
  DeviceChecks checks_;
  DeviceResources resources_;
  ArgumentSet arguments_;
  std::unique_ptr<DeviceMemory> cache_flusher_;
  TrialContext trial_context_;
  std::optional<HostLoopRunner> driver_;
  /// Set where the space asks for power and the device tells it.
  std::optional<PowerMeter> power_meter_;
  std::map<std::string, std::unique_ptr<Trial>> finalists_;
  std::optional<Variation> variation_;
  ReferenceReport reference_;
  CallersComparison callers_comparison_;
  bool is_corrupted_ = false;
};

}  // namespace warptune

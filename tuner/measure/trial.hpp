#pragma once

#include <exception>
#include <functional>
#include <optional>

#include "tuner/measure/argument_set.hpp"
#include "tuner/measure/kept_resources.hpp"

namespace warptune {

/// What the measurer is about to wait for, so that a watcher can apply the right limit.
enum class Activity : std::uint8_t { housekeeping, compiling, running };
using Announce = std::function<void(Activity)>;

/// Ends a candidate's measurement. It never leaves the measurer.
struct Rejection : std::exception {
  explicit Rejection(Fault cause) : fault(std::move(cause)) {}
  Fault fault;
};

/// What a trial works with. It all outlives the trial.
struct TrialContext {
  const DeviceResources& resources;
  KeptResources& kept;
  ArgumentSet& arguments;
  const Announce& announce;
  /// Overwrites the L2 cache. Empty unless the space asks for a cold one.
  std::function<void()> flush_cache;
};

/// One loaded candidate: a kernel, or a host loop.
class Trial {
 public:
  virtual ~Trial() = default;

  virtual void describe_resources(Result& result) = 0;
  /// Sizes and resets the arguments for this candidate.
  virtual void prepare() = 0;
  /// The first run after loading, which may be slow for reasons that are not the candidate's.
  /// Returns its milliseconds, as does the next.
  virtual double first_run() = 0;
  virtual double sample(double expected_ms) = 0;
  /// Runs for some milliseconds, with as few pauses as it can.
  virtual void keep_busy(double expected_ms) { sample(expected_ms); }
  /// How many runs a sample has at this expected time.
  [[nodiscard]] virtual std::size_t batch_length(double /*expected_ms*/) const { return 1; }
  /// Leaves what later candidates must match in the outputs.
  virtual void run_as_reference() { first_run(); }
  /// Comes before the arguments are checked, and gives a fault that only the trial can see.
  virtual std::optional<Fault> conclude() { return std::nullopt; }
};

std::unique_ptr<Trial> make_kernel_trial(const TrialContext& trial_context,
                                         const KernelSpec& kernel, const Settings& config,
                                         const Binary& binary);

}  // namespace warptune

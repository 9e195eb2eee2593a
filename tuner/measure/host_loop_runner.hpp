#pragma once

#include <memory>
#include <vector>

#include "tuner/measure/driver_library.hpp"
#include "tuner/measure/trial.hpp"

namespace warptune {

/// Runs a space's host loop. All its trials share one Device, so that a driver may keep what is
/// costly to make, such as its inputs, in a static variable.
class HostLoopRunner {
 public:
  explicit HostLoopRunner(const TrialContext& trial_context);
  HostLoopRunner(const HostLoopRunner&) = delete;
  HostLoopRunner& operator=(const HostLoopRunner&) = delete;
  ~HostLoopRunner();

  /// `binaries` are those of the kernels that `config` uses, in order.
  std::unique_ptr<Trial> make_trial(const Settings& config, const std::vector<Binary>& binaries);

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace warptune

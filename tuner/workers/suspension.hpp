#pragma once

// A scheduler, a debugger or a paused container can suspend a process at any moment, and every
// clock runs on meanwhile. A frozen cgroup gets no signal. So the one sure sign is that a thread
// which should have run often has not.

#include <mutex>
#include <thread>

#include "core/support/clock.hpp"

namespace warptune {

/// Counts the time during which its owner was running. The owner must call tick() many times a
/// second.
class RunningTime {
 public:
  /// `counts` is false while the process that is being timed is known to be stopped.
  void tick(bool counts = true);
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  Stopwatch since_tick_;
  double seconds_ = 0;
};

/// Notices suspensions of this process, also while its main thread waits for a kernel.
class SuspensionWatch {
 public:
  SuspensionWatch();

  /// Whether there has been one since the last call.
  bool take();

 private:
  void look();

  std::mutex mutex_;
  Stopwatch since_look_;
  bool was_suspended_ = false;
  std::jthread thread_;
};

}  // namespace warptune

#pragma once

// The virtual clock, and the order of work on the device. All times are in microseconds.

#include <cuda.h>

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <vector>

namespace warptune::simulated {

/// One thing that a stream or a graph does.
struct Work {
  double fixed_us = 0;
  /// Unlike the fixed part, this drifts.
  double kernel_us = 0;
  /// The work does not start while this is false.
  std::function<bool()> may_start{};
  /// Called once with the time at which the work ends.
  std::function<void(double end)> effect{};
};

struct Operation;
using OperationPtr = std::shared_ptr<Operation>;

struct Operation {
  Work work;
  std::vector<OperationPtr> after;
  double issued = 0;
  /// Known once nothing holds the operation back. It may still lie in the host's future.
  std::optional<double> end{};
};

/// The host's clock moves only with driver calls and waits, never with real time, so every time
/// that a test reads is the same on any machine.
class Timeline {
 public:
  double now = 0;
  double drift = 0;

  /// Null entries of `after` are ignored.
  OperationPtr issue(Work work, std::vector<OperationPtr> after);
  /// Gives an end to each operation that nothing holds back any more.
  void schedule();
  /// True for null too.
  [[nodiscard]] bool is_complete(const OperationPtr& operation) const {
    return !operation || (operation->end && *operation->end <= now);
  }

 private:
  bool try_to_start(Operation& operation) const;

  std::list<OperationPtr> pending_;
};

}  // namespace warptune::simulated

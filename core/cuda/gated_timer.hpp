#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "core/cuda/objects.hpp"

namespace warptune::cuda {

/// Times queued work without the host's part in it. Between two plain events the device would run
/// ahead of the host and then sit idle until the next launch is queued, which for a short kernel is
/// most of the time measured. So the stream first waits at a gate, a word in mapped host memory,
/// and the host opens it once both events and all between them are queued.
///
/// The hazard is deadlock: whatever waits for the stream while the gate is closed never returns.
/// Loading a kernel lazily can, so a first launch is not gated. So does every launch under
/// CUDA_LAUNCH_BLOCKING=1 or a profiler, and no call of the driver tells that beforehand. So a
/// watchdog opens any gate that stays closed too long, and an exception opens it too. The word
/// counts up and is never reset, so a late write cannot close a gate again.
class GatedTimer {
 public:
  explicit GatedTimer(const std::shared_ptr<Context>& context);

  double time(CUstream stream, const DeviceQueue::Timed& timed);
  [[nodiscard]] bool launches_are_synchronous() const { return launches_are_synchronous_; }
  void forget_synchronous_launches() { launches_are_synchronous_ = false; }

 private:
  using Clock = std::chrono::steady_clock;
  using Hold = std::chrono::milliseconds;
  struct Sample {
    float milliseconds = 0;
    bool was_forced_open = false;
  };

  /// Without `longest_hold` there is no gate.
  Sample sample(CUstream stream, const DeviceQueue::Timed& timed, std::optional<Hold> longest_hold);
  void close_gate(CUstream stream, Hold longest_hold);
  /// Returns whether it was open already.
  bool open_gate();
  void open_overdue_gates(const std::stop_token& stop);

  Owned<CUevent> start_;
  Owned<CUevent> stop_;
  Owned<void*> word_;
  CUdeviceptr word_on_device_ = 0;
  bool launches_are_synchronous_ = false;

  /// The watchdog reads the ticket and the deadline, so they change only under this.
  std::mutex mutex_;
  std::uint32_t ticket_ = 0;
  std::optional<Clock::time_point> deadline_;
  std::condition_variable_any deadline_moved_up_;
  /// One for all samples, since starting a thread can take as long as a sample does. It starts with
  /// the first gate, so an application that only launches and times has no thread of ours.
  std::jthread watchdog_;
};

}  // namespace warptune::cuda

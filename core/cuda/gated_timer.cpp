#include "core/cuda/gated_timer.hpp"

#include <atomic>
#include <utility>

namespace warptune::cuda {

GatedTimer::GatedTimer(const std::shared_ptr<Context>& context)
    : start_(context, driver().cuEventDestroy),
      stop_(context, driver().cuEventDestroy),
      word_(context, driver().cuMemFreeHost) {
  check(driver().cuEventCreate(start_.out(), CU_EVENT_DEFAULT), "create an event");
  check(driver().cuEventCreate(stop_.out(), CU_EVENT_DEFAULT), "create an event");
  check(driver().cuMemHostAlloc(word_.out(), sizeof ticket_, CU_MEMHOSTALLOC_DEVICEMAP),
        "allocate the gate");
  check(driver().cuMemHostGetDevicePointer(&word_on_device_, word_.get(), 0), "map the gate");
  open_gate();
}

double GatedTimer::time(CUstream stream, const DeviceQueue::Timed& timed) {
  using namespace std::chrono_literals;
  if (timed.gated && !launches_are_synchronous_) {
    // The first event is behind the gate too, so the wait is no part of the time.
    if (timed.may_wait) return sample(stream, timed, 5ms).milliseconds;
    // A busy host can miss the first limit. Only launches that wait miss all three.
    for (const auto longest_hold : {50ms, 150ms, 400ms}) {
      const Sample taken = sample(stream, timed, longest_hold);
      if (!taken.was_forced_open) return taken.milliseconds;
    }
    launches_are_synchronous_ = true;
  }
  return sample(stream, timed, std::nullopt).milliseconds;
}

GatedTimer::Sample GatedTimer::sample(CUstream stream, const DeviceQueue::Timed& timed,
                                      std::optional<Hold> longest_hold) {
  try {
    if (longest_hold) close_gate(stream, *longest_hold);
    if (timed.prepare) timed.prepare();
    check(driver().cuEventRecord(start_.get(), stream), "record an event");
    timed.work();
    check(driver().cuEventRecord(stop_.get(), stream), "record an event");
  } catch (...) {
    open_gate();
    throw;
  }
  Sample taken{.was_forced_open = open_gate()};
  if (timed.started) timed.started();
  check(driver().cuStreamSynchronize(stream), "wait for the device");
  check(driver().cuEventElapsedTime(&taken.milliseconds, start_.get(), stop_.get()),
        "read the timer");
  return taken;
}

// The watchdog is not woken for a later deadline. It finds that when the earlier one has passed.
void GatedTimer::close_gate(CUstream stream, Hold longest_hold) {
  if (!watchdog_.joinable())
    watchdog_ = std::jthread([this](const std::stop_token& stop) { open_overdue_gates(stop); });
  {
    const std::scoped_lock lock(mutex_);
    ++ticket_;
    const auto earlier = std::exchange(deadline_, Clock::now() + longest_hold);
    if (!earlier || deadline_ < earlier) deadline_moved_up_.notify_one();
  }
  check(driver().cuStreamWaitValue32(stream, word_on_device_, ticket_, CU_STREAM_WAIT_VALUE_GEQ),
        "close the gate");
}

bool GatedTimer::open_gate() {
  return std::atomic_ref(*static_cast<std::uint32_t*>(word_.get())).exchange(ticket_) == ticket_;
}

void GatedTimer::open_overdue_gates(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (deadline_moved_up_.wait(lock, stop, [&] { return deadline_.has_value(); })) {
    const Clock::time_point awaited = *deadline_;
    deadline_moved_up_.wait_until(lock, stop, awaited, [&] { return deadline_ < awaited; });
    if (stop.stop_requested()) return;
    if (deadline_ > Clock::now()) continue;
    open_gate();
    deadline_.reset();
  }
}

}  // namespace warptune::cuda

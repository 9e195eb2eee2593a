#include "tuner/workers/suspension.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace warptune {
namespace {

constexpr double longest_gap_seconds = 0.3;

}  // namespace

void RunningTime::tick(bool counts) {
  const double gap = std::exchange(since_tick_, Stopwatch()).seconds();
  if (counts) seconds_ += std::min(gap, longest_gap_seconds);
}

SuspensionWatch::SuspensionWatch()
    : thread_([this](const std::stop_token& stop) {
        constexpr std::chrono::milliseconds interval(50);
        std::condition_variable_any timer;
        for (std::unique_lock lock(mutex_); !stop.stop_requested(); look())
          timer.wait_for(lock, stop, interval, [] { return false; });
      }) {}

void SuspensionWatch::look() {
  if (std::exchange(since_look_, Stopwatch()).seconds() > longest_gap_seconds)
    was_suspended_ = true;
}

bool SuspensionWatch::take() {
  const std::lock_guard lock(mutex_);
  look();  // After a suspension, the caller may wake before the thread.
  return std::exchange(was_suspended_, false);
}

}  // namespace warptune

#include "tuner/measure/power_meter.hpp"

#include <fmt/core.h>
#include <warptune/error.hpp>

#include <atomic>
#include <future>
#include <thread>

#include "core/space/metrics.hpp"
#include "core/support/clock.hpp"
#include "tuner/measure/nvml.hpp"

namespace warptune {
namespace {

/// The steps before this still hold the idle time before the work.
constexpr double settling_seconds = 0.15;
constexpr double window_seconds = 0.28;
constexpr std::chrono::microseconds reading_interval(500);
/// Five seconds' worth. They are counted, since the clock also runs while the process is suspended.
constexpr int most_readings = 10'000;

struct CounterStep {
  double seconds;
  double joules;
};

// The window runs from one step of the counter to another, since it tells nothing in between.
double watch_counter(const PowerMeter::Counter& counter, const std::atomic<bool>& abandoned) {
  const Stopwatch clock;
  std::optional<double> last;
  std::optional<CounterStep> first;
  for (int reading = 0; !abandoned && reading < most_readings; ++reading) {
    const std::optional<double> joules = counter();
    if (!joules) throw Error("NVML failed to read the GPU's energy counter");
    const CounterStep now{clock.seconds(), *joules};
    if (last && now.joules > *last && now.seconds >= settling_seconds) {
      if (!first) first = now;
      if (now.seconds - first->seconds >= window_seconds)
        return (now.joules - first->joules) / (now.seconds - first->seconds);
    }
    last = joules;
    std::this_thread::sleep_for(reading_interval);
  }
  throw Error("the GPU's energy counter stands still");
}

bool asks_for_power(const Instance& instance) {
  return instance.space().metrics && instance.space().metrics->needs_power();
}

}  // namespace

double PowerMeter::watts_during(const std::function<void()>& work) const {
  std::atomic<bool> abandoned = false;
  auto watts = std::async(std::launch::async, [&] { return watch_counter(counter_, abandoned); });
  try {
    while (watts.wait_for(std::chrono::seconds(0)) != std::future_status::ready) work();
  } catch (...) {
    abandoned = true;
    throw;
  }
  return watts.get();
}

std::optional<PowerMeter> power_meter_for(const Instance& instance) {
  std::optional<GpuMonitor> found =
      asks_for_power(instance) ? monitor_of(instance.device()) : std::nullopt;
  if (!found || !found->joules()) return std::nullopt;
  return PowerMeter(
      [monitor = std::make_shared<GpuMonitor>(std::move(*found))] { return monitor->joules(); });
}

std::optional<std::string> why_power_is_missing(const Instance& instance) {
  if (!asks_for_power(instance) || power_meter_for(instance)) return std::nullopt;
  return fmt::format(
      "{} does not tell its energy, which energy_j and power_w need. That takes NVML and an NVIDIA "
      "GPU from Volta on",
      instance.device().selector());
}

}  // namespace warptune

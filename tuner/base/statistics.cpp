#include "tuner/base/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warptune {
namespace {

/// What cold caches and lazy set-up may add to a first launch.
constexpr double most_setup_ms = 20;
/// A candidate this near the best may yet turn out to be ahead, or behind.
constexpr double close_call = 1.05;

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, values.size() - 1);
  return std::lerp(values[below], values[above], position - static_cast<double>(below));
}

double spread(const std::vector<double>& values) {
  return (quantile(values, 0.75) - quantile(values, 0.25)) / 2 / median(values);
}

std::optional<double> noise_of(const std::vector<double>& samples) {
  if (samples.size() < 3 || !std::ranges::all_of(samples, is_usable_time)) return std::nullopt;
  return 5.5 * spread(samples) / std::sqrt(static_cast<double>(samples.size()));
}

bool is_usable_time(double milliseconds) {
  return std::isfinite(milliseconds) && milliseconds > 0;
}

bool hopeless_at_first_launch(double first_ms, std::optional<double> best_ms) {
  return best_ms && first_ms > 10 * *best_ms + most_setup_ms;
}

bool first_launch_suffices(double first_ms, std::optional<double> best_ms) {
  return first_ms >= 20 * most_setup_ms &&
         (!best_ms || first_ms > close_call * *best_ms + most_setup_ms);
}

bool needs_more_samples(std::span<const double> samples_ms, std::optional<double> best_ms,
                        bool noisy_device) {
  constexpr std::size_t most_samples = 15;
  constexpr double enough_ms = 300;
  const std::size_t count = samples_ms.size();
  if (count == 0) return true;
  const double spent_ms = std::reduce(samples_ms.begin(), samples_ms.end());
  if (count >= most_samples || (count >= 3 && spent_ms >= enough_ms)) return false;
  if (!best_ms) return true;

  // Noise only ever adds time, so the quickest sample is the candidate's best case.
  const double behind = std::ranges::min(samples_ms) / *best_ms;
  if (count == 1) return behind <= (noisy_device ? 10 : 3);
  if (count < 5) return behind <= (noisy_device ? 2 : 1.3);
  return behind <= (noisy_device ? 1.3 : close_call);
}

bool is_settled(double first_ms, std::span<const double> samples_ms,
                std::optional<double> best_ms) {
  // Below this, a few more samples cost less than loading and verifying do.
  constexpr double shortest_ms = 1;
  constexpr std::size_t samples_of_short_kernel = 5;
  constexpr double agreement = 1.01;
  const auto within = [](double a, double b, double ratio) {
    return std::max(a, b) <= ratio * std::min(a, b);
  };
  if (samples_ms.empty()) return false;
  const auto [least, most] = std::ranges::minmax(samples_ms);
  if (least < shortest_ms && (!best_ms || samples_ms.size() < samples_of_short_kernel))
    return false;
  if (best_ms && within(least, *best_ms, close_call) && samples_ms.size() < 3) return false;
  return within(least, samples_ms.size() == 1 ? first_ms : most, agreement);
}

double expected_from_first_launch(double first_ms, std::optional<double> best_ms) {
  constexpr double host_delay_ms = 0.015;
  return best_ms && first_ms < *best_ms + host_delay_ms ? std::min(first_ms, *best_ms) : first_ms;
}

std::size_t launches_per_sample(double launch_ms) {
  constexpr double wanted_ms = 0.25;
  constexpr double most_launches = 128;
  if (!is_usable_time(launch_ms)) return 1;
  return static_cast<std::size_t>(std::clamp(wanted_ms / launch_ms, 1.0, most_launches));
}

}  // namespace warptune

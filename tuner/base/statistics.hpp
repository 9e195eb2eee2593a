#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace warptune {

/// Interpolated between neighbours. `values` must not be empty.
double quantile(std::vector<double> values, double fraction);
inline double median(std::vector<double> values) {
  return quantile(std::move(values), 0.5);
}
/// Half the distance between the quartiles, over the median.
double spread(const std::vector<double>& values);

/// The share by which the samples' median may be off: about three standard errors. Nothing for
/// too few samples to tell.
std::optional<double> noise_of(const std::vector<double>& samples);

/// A difference below this share is a tie, however steady the timer.
constexpr double least_difference = 0.005;

bool is_usable_time(double milliseconds);

/// Whether a candidate's first launch, which also pays for cold caches and lazy set-up, is slow
/// enough to settle the matter.
bool hopeless_at_first_launch(double first_ms, std::optional<double> best_ms);

/// Whether a first launch on a GPU is so long that its set-up is lost in it, and is either behind
/// the best or the only time there is. The finals time a leader again.
bool first_launch_suffices(double first_ms, std::optional<double> best_ms);

/// Whether more samples could change a candidate's standing. A CPU is noisy, so a candidate
/// there must be further behind to be dropped.
bool needs_more_samples(std::span<const double> samples_ms, std::optional<double> best_ms,
                        bool noisy_device);

/// Whether a GPU has timed a kernel closely enough already: all its samples agree, or its only one
/// agrees with the first launch. A close call against the best takes three, and a short kernel
/// five.
bool is_settled(double first_ms, std::span<const double> samples_ms, std::optional<double> best_ms);

/// A first launch is timed with the host's delays, which hide whether a short kernel is as quick as
/// the best. It is then taken to be.
double expected_from_first_launch(double first_ms, std::optional<double> best_ms);

/// How many launches to time together, so that the timer's own cost is a percent or so.
std::size_t launches_per_sample(double launch_ms);

}  // namespace warptune

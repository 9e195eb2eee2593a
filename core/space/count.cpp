#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/space/enumerate.hpp"
#include "core/support/clock.hpp"

namespace warptune {
namespace {

constexpr std::uint64_t steps_between_looks = 20'000;

Enumerator::Estimate mean_estimate(const Instance& instance, const ParameterGroup& group,
                                   std::uint64_t most_steps) {
  std::mt19937_64 random(1);
  const auto below = [&](std::uint32_t end) { return static_cast<std::uint32_t>(random() % end); };
  Enumerator walk(instance, group);
  Enumerator::Estimate sum{0, 0};
  double paths = 0;
  for (std::uint64_t steps = 0; steps < most_steps; steps += walk.steps() + 1) {
    const Enumerator::Estimate one = walk.estimate(below);
    sum = {sum.configurations + one.configurations, sum.steps + one.steps};
    ++paths;
  }
  return {sum.configurations / paths, sum.steps / paths};
}

ConfigurationCount count_group(const Instance& instance, const ParameterGroup& group,
                               double most_seconds, std::uint64_t estimating_steps) {
  const Stopwatch watch;
  Enumerator walk(instance, group);
  std::uint64_t count = 0;
  const auto walk_on = [&] {
    for (const std::uint64_t end = walk.steps() + steps_between_looks; walk.next(end);) ++count;
  };
  walk_on();
  double estimate = 0;
  if (!walk.finished()) {
    const double step_seconds = watch.seconds() / static_cast<double>(walk.steps());
    const Enumerator::Estimate whole = mean_estimate(instance, group, estimating_steps);
    estimate = whole.configurations;
    // Both factors are rough, and a count is worth more than an estimate.
    constexpr double margin = 10;
    const bool is_hopeless = whole.steps * step_seconds > margin * most_seconds;
    while (!is_hopeless && !walk.finished() && watch.seconds() < most_seconds) walk_on();
  }
  if (walk.finished()) return {count, static_cast<double>(count)};
  return {std::nullopt, std::max(estimate, static_cast<double>(count))};
}

}  // namespace

ConfigurationCount count_configurations(const Instance& instance, double most_seconds) {
  constexpr std::uint64_t estimating_steps = 500'000;
  const Stopwatch watch;
  const std::vector<ParameterGroup> groups = independent_groups(instance);
  const auto tied = std::ranges::count_if(
      groups, [](const ParameterGroup& group) { return group.parameters.size() > 1; });
  ConfigurationCount product{1, 1};
  std::exception_ptr error;
  for (const ParameterGroup& group : groups) {
    try {
      const auto [exact, estimate] =
          count_group(instance, group, most_seconds - watch.seconds(),
                      estimating_steps / std::max<std::uint64_t>(tied, 1));
      if (exact == 0) return {0, 0};
      product.estimate *= estimate;
      if (!exact ||
          (product.exact && __builtin_mul_overflow(*product.exact, *exact, &*product.exact)))
        product.exact.reset();
    } catch (const InputError&) {
      error = std::current_exception();  // It does not count if a later group allows nothing.
    }
  }
  if (error) std::rethrow_exception(error);
  return product;
}

std::uint64_t count_configurations(const Instance& instance) {
  if (const auto exact = count_configurations(instance, HUGE_VAL).exact) return *exact;
  throw InputError(
      fmt::format("'{}' has over 2**64 configurations, too many to count", instance.space().name));
}

}  // namespace warptune

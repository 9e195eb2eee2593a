// The check that decides whether a winner is lent to other sizes. It rejects no candidate.

#include <fmt/core.h>

#include <algorithm>

#include "core/support/text.hpp"
#include "tuner/run/strict_checks.hpp"

namespace warptune {

void StrictChecks::check_nearby_sizes(const std::vector<Settings>& configs) {
  const std::vector<std::string> dimensions = size_dimensions(run_.instance, run_.default_config);
  if (dimensions.empty()) return;
  if (!space_.captured_arguments.empty())
    return note_not_made(check::nearby_sizes, "captured arguments fit one size alone", configs);

  // Constraints may give each configuration sizes of its own. Those that agree share a reference.
  struct Visit {
    Side side;
    Settings problem;
    std::vector<Settings> configs;
  };
  std::vector<Visit> visits;
  // A dimension that reaches the source costs a compilation each time that it moves.
  std::vector<std::string> at_run_time = dimensions;
  std::erase_if(at_run_time, [&](const std::string& name) {
    return std::ranges::find(space_.problem, name, &Variable::name)->define != Define::never;
  });
  for (const Settings& config : configs) {
    for (const Side side : {Side::below, Side::above}) {
      const bool is_first = &config == configs.data() && visits.empty();
      const auto problem =
          nearby_problem(run_.instance, config, is_first ? dimensions : at_run_time, side);
      if (!problem) continue;
      auto visit = std::ranges::find(visits, problem->key(),
                                     [](const Visit& known) { return known.problem.key(); });
      if (visit == visits.end()) visit = visits.insert(visit, {side, *problem, {}});
      visit->configs.push_back(config);
      runner_.compile_ahead({*problem}, {config});
      if (space_.driver) break;  // Each size costs a host loop a new process.
    }
  }

  std::set<std::string> tried;
  std::string obstacle = "no nearby size is allowed, or worth compiling for";
  for (Visit& visit : visits) {
    std::erase_if(visit.configs, [&](const Settings& config) {
      return !records_[config.key()].nearby_failure.empty();
    });
    try {
      const std::map<std::string, Result> failures = failures_at(visit.problem, visit.configs);
      for (const Settings& config : visit.configs) tried.insert(config.key());
      for (const auto& [key, failure] : failures) {
        Checks& record = records_[key];
        record.nearby_failure =
            fmt::format("fails at {} with {}: {}", visit.problem.describe(),
                        name_of(failure.status), excerpt(split(failure.message, '\n')[0], 200));
        record.failing_dimensions = dimensions;
        if (dimensions.size() > 1)
          record.failing_dimensions = failing_dimensions(failure.config, visit.side);
      }
    } catch (const InputError& error) {
      obstacle = split(error.what(), '\n')[0];  // Such as an input file that is too short.
    }
  }
  for (const Settings& config : configs) {
    Checks& record = records_[config.key()];
    if (!tried.contains(config.key())) {
      record.not_made[check::nearby_sizes] = obstacle;
    } else if (record.nearby_failure.empty()) {
      record.passed.emplace_back(check::nearby_sizes);
    }
  }
  if (!broken_nearby_.empty()) run_.warn(broken_nearby_);
  warn_of_missing_constraints(configs[0]);
}

// Where there is no reference to trust, a configuration can still show a fault by itself.
std::map<std::string, Result> StrictChecks::failures_at(const Settings& problem,
                                                        const std::vector<Settings>& configs) {
  if (configs.empty()) return {};
  Variation variation = variation_of(problem, Draw::first);
  const Instance nearby = instance_of(variation, run_.instance);
  for (std::size_t i = 0; i < space_.buffers.size(); ++i) {
    OutputAllowance& allowed = variation.outputs[i];
    allowed.unwritten =
        allowed.unwritten || is_padded(space_.buffers[i], run_.instance, nearby, configs[0]);
    allowed.infinite = true;
  }
  // Stated outputs hold for the tuned size, so a default that matched them there takes over.
  variation.replaces_reference = !runs_reference(space_);
  if (can_run(nearby, run_.default_config) &&
      (!variation.replaces_reference || is_valid(run_.default_config))) {
    CheckOutcome outcome = variation.replaces_reference
                               ? runner_.check(variation, run_.default_config, configs)
                               : compare(variation, configs);
    if (!outcome.reference_failure) return std::move(outcome.failures);
    if (broken_nearby_.empty()) {
      broken_nearby_ = fmt::format(
          "at {} {}. So no values are compared there, and an application should not launch such "
          "sizes",
          problem.describe(),
          variation.replaces_reference ? "the default fails: " + outcome.reference_failure->message
                                       : describe_broken_reference(*outcome.reference_failure));
    }
  }
  std::map<std::string, Result> failures;
  for (const Settings& config : configs) {
    if (auto failure = runner_.check_alone(variation, config))
      failures.emplace(config.key(), std::move(*failure));
  }
  return failures;
}

// All of them where none fails alone.
std::vector<std::string> StrictChecks::failing_dimensions(const Settings& config, Side side) {
  const std::vector<std::string> all = size_dimensions(run_.instance, run_.default_config);
  std::vector<std::string> failing;
  for (const std::string& dimension : all) {
    for (const Side next : {side, side == Side::below ? Side::above : Side::below}) {
      const auto problem = nearby_problem(run_.instance, config, {dimension}, next);
      try {
        if (!problem || failures_at(*problem, {config}).empty()) continue;
      } catch (const InputError&) {
        continue;
      }
      failing.push_back(dimension);
      break;
    }
  }
  return failing.empty() ? all : failing;
}

// The least divisor whose odd multiples pass. Larger ones are mostly its multiples, and pass too.
std::optional<std::string> StrictChecks::missing_constraint(const Settings& config,
                                                            const std::string& dimension) {
  const std::vector<Divisor> divisors = likely_divisors(run_.instance, config, dimension);
  const auto least = std::ranges::partition_point(divisors, [&](const Divisor& divisor) {
    return divisor.problem.key() != run_.instance.problem().key() &&
           !failures_at(divisor.problem, {config}).empty();
  });
  if (least == divisors.end()) return std::nullopt;
  return fmt::format("'{} % {} == 0'", dimension, least->spelling);
}

void StrictChecks::warn_of_missing_constraints(const Settings& winner) {
  const Checks& record = records_[winner.key()];
  if (record.nearby_failure.empty()) return;
  std::vector<std::string> constraints;
  for (const std::string& dimension : record.failing_dimensions) {
    try {
      if (auto constraint = missing_constraint(winner, dimension))
        constraints.push_back(std::move(*constraint));
    } catch (const InputError&) {
      // The space's files do not serve that size, so there is no guess for this dimension.
    }
  }
  const std::string dimensions = join(record.failing_dimensions, " or ");
  run_.warn(
      fmt::format("the winner {} is not lent to another {}, because it {}. {} seems to be missing",
                  winner.describe(), dimensions, record.nearby_failure,
                  constraints.empty() ? "A constraint on " + dimensions
                                      : "The constraint " + join(constraints, " and ")));
}

}  // namespace warptune

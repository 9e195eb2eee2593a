// The check that decides whether a winner is lent to other sizes. It rejects no candidate.

#include <fmt/core.h>

#include <algorithm>

#include "core/source/lexer.hpp"
#include "core/space/caller.hpp"
#include "core/space/former_constraints.hpp"
#include "core/support/text.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/run/strict_checks.hpp"

namespace warptune {
namespace {

bool lacks_fill_for_callers_integers(const Space& space) {
  return space.caller &&
         std::ranges::any_of(space.caller->written->buffers, [&](const BufferSpec& buffer) {
           return space.caller->buffers.contains(buffer.name) && has_unbounded_integers(buffer);
         });
}

// Other sizes keep a file's first elements, and indices among them may then be out of range.
std::string doubt_about_index_files(const Space& space) {
  const auto file = std::ranges::find_if(space.buffers, [](const BufferSpec& buffer) {
    return !is_floating(buffer.type) && std::holds_alternative<DataFile>(buffer.fill);
  });
  if (file == space.buffers.end()) return {};
  return fmt::format(". Or the file of '{}' holds indices that suit the tuned size alone",
                     file->name);
}

}  // namespace

// Constraints may give each configuration sizes of its own. Those that agree share a reference.
std::vector<StrictChecks::Visit> StrictChecks::plan_visits(
    const std::vector<Settings>& configs, const std::vector<std::string>& dimensions) {
  std::vector<Visit> visits;
  const auto add = [&](const Settings& config, const std::optional<Settings>& problem, Side side) {
    if (!problem) return false;
    auto visit = std::ranges::find(visits, problem->key(),
                                   [](const Visit& known) { return known.problem.key(); });
    if (visit == visits.end()) visit = visits.insert(visit, {side, *problem, {}});
    if (std::ranges::count(visit->configs, config.key(), &Settings::key) == 0)
      visit->configs.push_back(config);
    runner_.compile_ahead({*problem}, {config});
    return true;
  };
  // A size of 1 may be a flag that cannot be 2, so those move apart from the others. A dimension
  // that reaches the source costs a compilation each time that it moves.
  std::vector<std::string> ones;
  std::vector<std::string> sizes;
  std::vector<std::string> at_run_time;
  for (const std::string& name : dimensions) {
    const bool is_one = run_.instance.problem().find(name)->integer() == 1;
    (is_one ? ones : sizes).push_back(name);
    if (!is_one &&
        std::ranges::find(space_.problem, name, &Variable::name)->define == Define::never)
      at_run_time.push_back(name);
  }
  for (const Settings& config : configs) {
    for (const Side side : {Side::below, Side::above}) {
      const auto& moving = &config == configs.data() && visits.empty() ? sizes : at_run_time;
      // Values can be compared only where the default runs too, which may be at other sizes.
      const bool has_one = add(
          config, nearby_problem(run_.instance, {config, run_.default_config}, moving, side), side);
      if (has_one && space_.driver) break;  // Each size costs a host loop a new process.
      if (add(config, nearby_problem(run_.instance, {config}, moving, side), side) && space_.driver)
        break;
    }
    add(config, nearby_problem(run_.instance, {config}, ones, Side::above), Side::above);
  }
  return visits;
}

void StrictChecks::note_nearby_failure(const Visit& visit, const Result& failure,
                                       const std::vector<std::string>& dimensions) {
  Checks& record = records_[failure.config.key()];
  std::string message = excerpt(split(failure.message, '\n')[0], 200);
  if (failure.overrun && failure.overrun->limit_seconds < space_.limits.run_seconds &&
      !failure.overrun->while_compiling) {
    message = fmt::format("a run took over {} s, which is far longer than at the tuned size",
                          failure.overrun->limit_seconds);
    record.plan.clear();  // A busy machine can do that too, so the next run tries again.
  }
  record.nearby_failure = fmt::format("fails at {} with {}: {}", visit.problem.describe(),
                                      name_of(failure.status), message);
  if (visit.side == Side::above) failing_above_.insert(failure.config.key());
  record.failing_dimensions =
      dimensions.size() > 1 ? failing_dimensions(failure.config, visit.side) : dimensions;
}

void StrictChecks::check_nearby_sizes(const std::vector<Settings>& configs) {
  const std::vector<std::string> dimensions = size_dimensions(run_.instance, run_.default_config);
  if (dimensions.empty()) return;
  if (!space_.captured_arguments.empty() || !space_.recording.empty())
    return note_not_made(check::nearby_sizes, "captured arguments fit one size alone", configs);

  // By the keys of those that were tried.
  std::map<std::string, bool> compared;
  std::string obstacle = "no nearby size is allowed, or worth compiling for";
  bool lacks_inputs = false;
  for (Visit& visit : plan_visits(configs, dimensions)) {
    std::erase_if(visit.configs, [&](const Settings& config) {
      return !records_[config.key()].nearby_failure.empty();
    });
    try {
      const NearbyOutcome outcome = check_at(visit.problem, visit.configs);
      for (const Settings& config : visit.configs) compared[config.key()] |= outcome.compared;
      for (const auto& [key, failure] : outcome.failures)
        note_nearby_failure(visit, failure, dimensions);
    } catch (const InputError& error) {
      obstacle = split(error.what(), '\n')[0];  // Such as an input file that is too short.
      lacks_inputs = true;
    }
  }
  for (const Settings& config : configs) {
    Checks& record = records_[config.key()];
    record.nearby_constraints = constraints_on_problem(space_);
    if (!record.nearby_failure.empty()) continue;
    if (const auto tried = compared.find(config.key()); tried != compared.end()) {
      record.passed.emplace_back(tried->second ? check::nearby_sizes : check::nearby_alone);
    } else {
      record.not_made[check::nearby_sizes] = obstacle;
    }
  }
  if (!broken_nearby_.empty()) run_.warn(broken_nearby_);
  if (lacks_inputs && records_[configs[0].key()].not_made.contains(check::nearby_sizes))
    run_.warn("the winner is lent to other sizes without a check there: " + obstacle);
  warn_of_missing_constraints(configs[0]);
  warn_of_doubtful_default(configs);
}

// Where there is no reference to trust, a configuration can still show a fault by itself.
StrictChecks::NearbyOutcome StrictChecks::check_at(const Settings& problem,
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
  // So does a caller's reference, which may have its problem's shapes built in.
  variation.replaces_reference = states_outputs(space_) || !runs_reference(nearby.space());
  if (!caller_compares(space_) && can_run(nearby, run_.default_config) &&
      (!variation.replaces_reference || is_valid(run_.default_config))) {
    CheckOutcome outcome = variation.replaces_reference
                               ? runner_.check(variation, run_.default_config, configs)
                               : compare(variation, configs);
    if (!outcome.reference_failure) return {std::move(outcome.failures), true};
    if (lacks_fill_for_callers_integers(space_))
      throw InputError("the reference fails on the random integers that stand in for the caller's");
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
  return {std::move(failures), false};
}

// All of them where none fails alone.
std::vector<std::string> StrictChecks::failing_dimensions(const Settings& config, Side side) {
  const std::vector<std::string> all = size_dimensions(run_.instance, run_.default_config);
  std::vector<std::string> failing;
  for (const std::string& dimension : all) {
    for (const Side next : {side, side == Side::below ? Side::above : Side::below}) {
      const auto problem = nearby_problem(run_.instance, {config}, {dimension}, next);
      try {
        if (!problem || check_at(*problem, {config}).failures.empty()) continue;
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
           !check_at(divisor.problem, {config}).failures.empty();
  });
  if (least == divisors.end()) return std::nullopt;
  // One configuration cannot tell parameters of equal value apart.
  std::vector<std::string> alike;
  const Value* named = config.find(least->spelling);
  for (const auto& [name, value] : config.items) {
    if (named != nullptr && value == *named && name != least->spelling) alike.push_back(name);
  }
  bool may_be_zero = false;
  for (std::size_t i = 0; i < space_.parameters.size(); ++i) {
    may_be_zero |= has_word(least->spelling, space_.parameters[i].name) &&
                   std::ranges::count(run_.instance.values()[i], Value(0)) > 0;
  }
  return fmt::format("'{}{} % {} == 0'{}", may_be_zero ? least->spelling + " == 0 or " : "",
                     dimension, least->spelling,
                     alike.empty() ? "" : " (or the same with " + join(alike, " or ") + ")");
}

void StrictChecks::warn_of_missing_constraints(const Settings& winner) {
  const Checks& record = records_[winner.key()];
  if (record.nearby_failure.empty()) return;
  std::vector<std::string> constraints;
  for (const std::string& dimension : record.failing_dimensions) {
    if (failing_above_.contains(winner.key())) break;  // No divisor explains that.
    try {
      if (auto constraint = missing_constraint(winner, dimension))
        constraints.push_back(std::move(*constraint));
    } catch (const InputError&) {
      // The space's files do not serve that size, so there is no guess for this dimension.
    }
  }
  const std::string dimensions = join(record.failing_dimensions, " or ");
  run_.warn(fmt::format(
      "the winner {} is not lent to another {}, because it {}. {} seems to be missing{}{}",
      winner.describe(), dimensions, record.nearby_failure,
      constraints.empty() ? "A constraint on " + dimensions
                          : "The constraint " + join(constraints, " and "),
      space_.reference == Reference::default_config && winner.key() != run_.default_config.key() &&
              contains(record.nearby_failure, "the reference's")
          ? ", unless it is the default, which is the reference, that is wrong there"
          : "",
      doubt_about_index_files(space_)));
}

// A default that is the reference cannot differ from itself, so it passes even where it is wrong.
void StrictChecks::warn_of_doubtful_default(const std::vector<Settings>& configs) {
  if (space_.reference != Reference::default_config ||
      configs[0].key() != run_.default_config.key() ||
      !records_[configs[0].key()].nearby_failure.empty())
    return;
  for (const Settings& other : configs) {
    const std::string& failure = records_[other.key()].nearby_failure;
    if (!contains(failure, "the reference's")) continue;
    return run_.warn(
        fmt::format("the winner is the reference, and is lent to other sizes. It may be the one "
                    "that is wrong where {} {}",
                    other.describe(), failure));
  }
}

}  // namespace warptune

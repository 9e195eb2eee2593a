#include <fmt/core.h>
#include <warptune/error.hpp>

#include <algorithm>
#include <random>
#include <set>

#include "core/space/argument_values.hpp"
#include "core/space/enumerate.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

enum class Finding { found, none, gave_up };

/// Looks for a configuration to stand in for the written default. Parameters that nothing ties
/// together are searched apart, so the work grows with the largest group and not with the space.
class StandInSearch {
 public:
  StandInSearch(const Instance& instance, bool must_fit)
      : instance_(instance), point_(instance.written_default()) {
    ParameterGroup launch;
    if (must_fit)
      launched_ = parameters_used_by(launch_expressions(instance.space()), instance.space());
    for (const ParameterGroup& group : independent_groups(instance)) {
      if (std::ranges::find_first_of(group.parameters, launched_) != group.parameters.end()) {
        std::ranges::copy(group.parameters, std::back_inserter(launch.parameters));
      } else if (finding_ == Finding::found) {
        finding_ = search(group, false);
      }
    }
    if (must_fit && finding_ == Finding::found) finding_ = search(launch, true);
  }

  [[nodiscard]] Finding finding() const { return finding_; }
  [[nodiscard]] Settings config() const { return instance_.config_at(point_); }

 private:
  static constexpr std::uint64_t most_steps = 1'000'000;
  static constexpr std::size_t most_launches_tried = 20'000;

  // The written order gives the configuration that a reader expects. `group`'s own order prunes
  // more, and so can show that there is none.
  Finding search(const ParameterGroup& group, bool must_fit) {
    ParameterGroup as_written = group;
    std::ranges::sort(as_written.parameters);
    for (const ParameterGroup& order : {as_written, group}) {
      Point origin;
      for (const std::size_t parameter : order.parameters)
        origin.push_back(instance_.written_default()[parameter]);
      Enumerator walk(instance_, order);
      walk.restart(origin);
      unfit_.clear();
      if (walk_to_valid(walk, order, must_fit, most_steps)) return Finding::found;
      if (walk.finished()) return Finding::none;
    }
    return search_at_random(group, must_fit) ? Finding::found : Finding::gave_up;
  }

  // A limit on a sum or a product leaves configurations whose values are all low or all high, which
  // uniform draws never hit. So each start leans towards one place in all the lists.
  bool search_at_random(const ParameterGroup& group, bool must_fit) {
    constexpr std::uint64_t starts = 2000;
    std::mt19937_64 random(1);
    const auto share = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
    Enumerator walk(instance_, group);
    unfit_.clear();
    for (std::uint64_t start = 0; start < starts; ++start) {
      const double place = share();
      const double strength = 1.5 * share();
      Point origin;
      for (const std::size_t parameter : group.parameters) {
        const auto size = static_cast<double>(instance_.values()[parameter].size());
        origin.push_back(static_cast<std::uint32_t>(size * (share() < strength ? place : share())));
      }
      walk.restart(origin);
      if (walk_to_valid(walk, group, must_fit, origin.size() + most_steps / starts)) return true;
    }
    return false;
  }

  bool walk_to_valid(Enumerator& walk, const ParameterGroup& group, bool must_fit,
                     std::uint64_t steps) {
    Point launch(launched_.size());
    // A random start gets its share of the launches, so that it cannot use up the others'.
    const std::size_t most_unfit = unfit_.size() + most_launches_tried * steps / most_steps;
    while (unfit_.size() < most_unfit && walk.next(steps)) {
      for (std::size_t k = 0; k < group.parameters.size(); ++k)
        point_[group.parameters[k]] = walk.point()[k];
      if (!must_fit) return true;
      for (std::size_t k = 0; k < launch.size(); ++k) launch[k] = point_[launched_[k]];
      if (unfit_.contains(launch)) continue;
      if (!instance_.why_unfit(config())) return true;
      unfit_.insert(launch);
    }
    return false;
  }

  const Instance& instance_;
  Point point_;
  Finding finding_ = Finding::found;
  /// The parameters that the launch uses, and those of their values that are known not to fit.
  std::vector<std::size_t> launched_;
  std::set<Point> unfit_;
};

void refuse_impossible_default(const Instance& instance, const Settings& config) {
  const Space& space = instance.space();
  const Bindings bindings = instance.bind(config);
  const auto fixed_parameter = [&](const ScopeName& used) {
    if (used.slot < space.first_parameter_slot()) return false;
    const Variable& parameter = space.parameters[used.slot - space.first_parameter_slot()];
    return parameter.default_value.value_or(parameter.values[0]).names_used().empty();
  };
  for (const Expression& constraint : space.constraints) {
    if (constraint.holds(bindings)) continue;
    if (!std::ranges::all_of(constraint.names_used(), fixed_parameter)) return;
    const StandInSearch valid(instance, false);
    if (valid.finding() == Finding::none) {
      constraint.fail(bindings, "no configuration meets the constraints", "Loosen this one.");
    }
    const std::string example = valid.finding() == Finding::found
                                    ? "such as " + valid.config().describe()
                                    : "that meets them all";
    constraint.fail(bindings, "the default configuration breaks this constraint",
                    fmt::format("Set each 'default', or reorder the lists, to one {}.", example));
  }
}

}  // namespace

std::vector<std::size_t> parameters_used_by(const std::vector<Expression>& expressions,
                                            const Space& space) {
  std::set<std::size_t> parameters;
  for (const Expression& expression : expressions) {
    for (const ScopeName& used : expression.names_used()) {
      if (used.slot >= space.first_parameter_slot() && used.slot < space.index_slot())
        parameters.insert(used.slot - space.first_parameter_slot());
    }
  }
  return {parameters.begin(), parameters.end()};
}

std::vector<Expression> launch_expressions(const Space& space) {
  std::vector<Expression> all;
  const auto add = [&](const std::vector<Expression>& more) {
    std::ranges::copy(more, std::back_inserter(all));
  };
  for (const KernelSpec& kernel : space.kernels) {
    const LaunchSpec& launch = kernel.launch;
    for (const auto* axes : {&launch.block, &launch.grid, &launch.cluster}) add(*axes);
    add({kernel.when, launch.cooperative, launch.shared_bytes.value_or(Expression()),
         launch.shared_carveout.value_or(Expression())});
  }
  for (const ArgumentSpec& argument : space.arguments) {
    for (const Field& field : argument.fields) {
      if (field.as<TensorMapSpec>() == nullptr) continue;
      add(expressions_of(field));
      add({space.buffers[field.buffer].size});
    }
  }
  return all;
}

std::optional<Settings> stand_in_for_default(const Instance& instance) {
  const StandInSearch search(instance, true);
  return search.finding() == Finding::found ? std::optional(search.config()) : std::nullopt;
}

Settings default_config(const Instance& instance) {
  const Space& space = instance.space();
  Settings written = instance.config_at(instance.written_default());
  auto why = instance.why_excluded(written);
  const bool excluded = why.has_value();
  if (excluded) refuse_impossible_default(instance, written);
  if (!why) why = instance.why_unfit(written);
  if (!why) return written;

  const StandInSearch search(instance, true);
  if (search.finding() == Finding::found) return search.config();
  const bool is_sure = search.finding() == Finding::none;
  const std::string problem = instance.problem().describe();
  const LaunchSpec& launch = space.kernels[0].launch;
  const Expression& shape =
      why->starts_with("a grid") && !launch.grid.empty() ? launch.grid[0] : launch.block[0];
  const auto broken = std::ranges::find_if(space.constraints, [&](const Expression& constraint) {
    return contains(*why, "'" + constraint.text() + "'");
  });
  (broken != space.constraints.end() ? *broken : shape)
      .where()
      .fail(fmt::format("{} can run{}{} on {}; as for the default, {}",
                        is_sure
                            ? "no configuration"
                            : "the space is too large to search whole, and nothing that was tried",
                        problem.empty() ? "" : " ", problem, instance.device().name, *why),
            is_sure ? "Check the problem, the constraints and the launch."
                    : "Give the parameters defaults that can, which may follow the problem.");
}

}  // namespace warptune

#include "core/space/fixed_config.hpp"

#include <warptune/error.hpp>

#include <algorithm>

#include "core/space/argument_values.hpp"
#include "core/space/enumerate.hpp"
#include "core/space/occupancy.hpp"
#include "core/space/problems.hpp"

namespace warptune {

FixedConfig::FixedConfig(const Space& space, const Instance& instance, const Settings& config)
    : space_(space), device_(instance.device()), bindings_(instance.bind(config)) {
  const auto follows = [&](const Expression& one) { return follows_problem(space, one); };
  try {
    for (std::size_t i = 0; i < space.parameters.size(); ++i) {
      const Variable& parameter = space.parameters[i];
      if (std::ranges::any_of(parameter.values, follows)) {
        parameters_.push_back(&parameter);
      } else if (std::ranges::count(instance.values()[i], bindings_[parameter.slot]) == 0) {
        is_offered_ = false;
      }
    }
    for (const Expression& constraint : space.constraints) {
      if (follows(constraint)) {
        constraints_.push_back(&constraint);
      } else if (!constraint.holds(bindings_)) {
        is_offered_ = false;
      }
    }
  } catch (const InputError&) {
    is_offered_ = false;
  }
  const std::vector<Expression>& grid = space.kernels[0].launch.grid;
  moves_grid_alone_ = !space.driver && std::ranges::none_of(grid, uses_occupancy) &&
                      std::ranges::count_if(launch_expressions(space), follows) ==
                          std::ranges::count_if(grid, follows);
}

bool FixedConfig::is_listed(const Variable& parameter) const {
  const Value& own = bindings_[parameter.slot];
  return std::ranges::any_of(parameter.values, [&](const Expression& source) {
    const Value listed = source.evaluate(bindings_);
    return listed.is_list() ? std::ranges::count(listed.list(), own) > 0 : listed == own;
  });
}

bool FixedConfig::launches() {
  if (knows_launch_) {
    const std::vector<Expression>& grid = space_.kernels[0].launch.grid;
    for (std::size_t axis = 0; axis < grid.size(); ++axis)
      launch_.grid[axis] = grid[axis].count(bindings_);
    return !why_unfit(launch_, device_);
  }
  for (const KernelSpec& kernel : space_.kernels) {
    if (!kernel.when.holds(bindings_)) continue;
    launch_ = evaluate_launch(kernel.launch, bindings_);
    if (why_unfit(launch_, device_)) return false;
  }
  if (why_tensor_maps_unfit(space_, bindings_, device_)) return false;
  knows_launch_ = moves_grid_alone_;
  return true;
}

bool FixedConfig::fits(std::span<const Value> problem) {
  if (!is_offered_) return false;
  std::ranges::copy(problem, &bindings_[space_.first_problem_slot()]);
  try {
    return std::ranges::all_of(constraints_,
                               [&](const auto* one) { return one->holds(bindings_); }) &&
           std::ranges::all_of(parameters_, [&](const auto* one) { return is_listed(*one); }) &&
           launches();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace warptune

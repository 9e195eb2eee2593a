#include <fmt/core.h>

#include "core/space/occupancy.hpp"
#include "core/support/text.hpp"
#include "launcher/access.hpp"

namespace warptune {
namespace {

template <typename T>
T converted(const Value& value, ScalarType type, std::string_view parameter) {
  try {
    T number{};
    encode(value, type, &number);
    return number;
  } catch (const ValueError& error) {
    throw InputError(fmt::format("parameter '{}': {}", parameter, error.what()));
  }
}

const LaunchShape& shape_of(const detail::ChoiceState& state) {
  if (state.shape) return *state.shape;
  throw InputError("a host loop's space has no one launch; ask the Plan's kernels");
}

}  // namespace

detail::ChoiceState::ChoiceState(const Instance& instance, const Selection& selection)
    : match(static_cast<Match>(selection.source)),
      reason(selection.reason),
      config(selection.config),
      problem(instance.problem()) {
  static_assert(static_cast<int>(Match::dispatched) == static_cast<int>(Source::dispatched));
  const Space& space = instance.space();
  if (space.driver) return;
  const Bindings bindings = instance.bind(config);
  shape = evaluate_launch(space.kernels[0].launch, bindings);
  knows_grid = can_evaluate(space.kernels[0].launch.grid, bindings);
}

const Value& detail::ChoiceState::value_of(std::string_view name) const {
  if (const Value* value = config.find(name)) return *value;
  if (const Value* value = problem.find(name)) return *value;
  std::vector<std::string> names;
  for (const Settings* settings : {&config, &problem}) {
    for (const Setting& setting : settings->items) names.push_back(setting.name);
  }
  throw InputError(fmt::format("the space has no parameter '{}'. {}", name, suggest(name, names)));
}

Match Choice::match() const {
  return state_->match;
}

const std::string& Choice::reason() const {
  return state_->reason;
}

std::string Choice::describe() const {
  return state_->config.describe();
}

std::int64_t Choice::integer(std::string_view parameter) const {
  return converted<std::int64_t>(state_->value_of(parameter), ScalarType::int64, parameter);
}

double Choice::real(std::string_view parameter) const {
  return converted<double>(state_->value_of(parameter), ScalarType::float64, parameter);
}

std::string Choice::text(std::string_view parameter) const {
  return state_->value_of(parameter).str();
}

std::array<unsigned, 3> Choice::extent(bool of_grid) const {
  if (of_grid && !state_->knows_grid) {
    throw InputError(
        "the grid follows the occupancy, which a Lookup cannot know. Ask a Kernel, or compute it "
        "for your own build with cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  }
  const Dim3& axes = of_grid ? shape_of(*state_).grid : shape_of(*state_).block;
  return {static_cast<unsigned>(axes[0]), static_cast<unsigned>(axes[1]),
          static_cast<unsigned>(axes[2])};
}

std::size_t Choice::shared_bytes() const {
  return shape_of(*state_).shared_bytes;
}

}  // namespace warptune

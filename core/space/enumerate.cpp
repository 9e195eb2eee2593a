#include "core/space/enumerate.hpp"

#include <warptune/error.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace warptune {
namespace {

std::vector<std::size_t> all_parameters(const Instance& instance) {
  std::vector<std::size_t> parameters(instance.values().size());
  std::iota(parameters.begin(), parameters.end(), 0);
  return parameters;
}

std::vector<StagedProgram::Input> program_inputs(const Instance& instance,
                                                 const std::vector<std::size_t>& parameters) {
  std::vector<StagedProgram::Input> inputs;
  for (const std::size_t parameter : parameters) {
    inputs.push_back(
        {instance.space().first_parameter_slot() + parameter, &instance.values()[parameter]});
  }
  return inputs;
}

std::vector<std::size_t> parameters_in(const Expression& constraint, const Space& space) {
  std::vector<std::size_t> parameters;
  for (const ScopeName& used : constraint.names_used()) {
    if (used.slot >= space.first_parameter_slot())
      parameters.push_back(used.slot - space.first_parameter_slot());
  }
  return parameters;
}

// The sooner a constraint is tested, the more it prunes. So the one whose unbound parameters have
// the fewest combinations goes next.
std::vector<std::size_t> order_for_pruning(const Instance& instance) {
  const auto size_of = [&](std::size_t parameter) { return instance.values()[parameter].size(); };
  const auto combinations = [&](const std::vector<std::size_t>& parameters) {
    double product = 1;
    for (const std::size_t parameter : parameters)
      product *= static_cast<double>(size_of(parameter));
    return product;
  };
  std::vector<std::vector<std::size_t>> waiting;
  for (const Expression& constraint : instance.space().constraints)
    waiting.push_back(parameters_in(constraint, instance.space()));
  for (const std::size_t parameter : all_parameters(instance)) waiting.push_back({parameter});
  const auto constraints = std::ssize(instance.space().constraints);

  std::vector<std::size_t> order;
  for (auto next = waiting.begin(); next != waiting.end(); ++next) {
    if (next - waiting.begin() < constraints) {
      std::iter_swap(
          next, std::ranges::min_element(next, waiting.begin() + constraints, {}, combinations));
    }
    std::ranges::stable_sort(*next, {}, size_of);
    for (const std::size_t parameter : *next) {
      order.push_back(parameter);
      for (auto later = next + 1; later != waiting.end(); ++later) std::erase(*later, parameter);
    }
  }
  return order;
}

}  // namespace

Enumerator::Enumerator(const Instance& instance, const Point& origin)
    : Enumerator(instance, ParameterGroup{all_parameters(instance)}) {
  if (!origin.empty()) restart(origin);
}

Enumerator::Enumerator(const Instance& instance, const ParameterGroup& group)
    : inputs_(program_inputs(instance, group.parameters)),
      program_(instance.base(), inputs_),
      point_(inputs_.size()),
      bindings_(instance.base()),
      levels_(inputs_.size() + 1) {
  const auto in_group = [&](std::size_t parameter) {
    return std::ranges::count(group.parameters, parameter) > 0;
  };
  for (const Expression& constraint : instance.space().constraints) {
    if (!std::ranges::all_of(parameters_in(constraint, instance.space()), in_group)) continue;
    const StagedProgram::Output output = program_.add(constraint);
    levels_[output.stage].tests.push_back({&constraint, output});
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    levels_[i].size = static_cast<std::uint32_t>(inputs_[i].values->size());
  restart(point_);
}

void Enumerator::restart(const Point& origin) {
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    levels_[i].origin = origin[i];
    levels_[i].tried = 0;
  }
  bound_ = 0;
  steps_ = 0;
  error_level_ = no_error;
  reported_ = false;
  finished_ = !passes(0);
}

const Bindings& Enumerator::bindings() {
  for (std::size_t i = 0; i < inputs_.size(); ++i)
    bindings_[inputs_[i].slot] = (*inputs_[i].values)[point_[i]];
  return bindings_;
}

// A constraint that divides by zero may be guarded by another that is tested later. So its error
// waits, and counts only if the configuration passes all the others.
bool Enumerator::holds_exactly(const Expression& constraint, std::size_t bound) {
  try {
    return constraint.holds(bindings());
  } catch (const InputError&) {
    if (error_level_ == no_error) {
      error_level_ = bound;
      deferred_error_ = std::current_exception();
    }
    return true;
  }
}

inline bool Enumerator::passes(std::size_t bound) {
  if (error_level_ >= bound) error_level_ = no_error;
  for (const Test& test : levels_[bound].tests) {
    const double value = program_.value(test.output);
    if (value == 0 || (std::isnan(value) && !holds_exactly(*test.constraint, bound))) return false;
  }
  return true;
}

bool Enumerator::next(std::uint64_t most_steps) {
  if (finished_) return false;
  if (std::exchange(reported_, false)) finished_ = bound_-- == 0;
  while (!finished_) {
    if (bound_ == point_.size()) {
      reported_ = true;
      if (error_level_ != no_error) std::rethrow_exception(deferred_error_);
      return true;
    }
    Level& level = levels_[bound_];
    if (level.tried == level.size) {
      level.tried = 0;
      finished_ = bound_-- == 0;
      continue;
    }
    if (steps_ >= most_steps) break;
    ++steps_;
    const std::uint32_t unwrapped = level.origin + level.tried++;
    point_[bound_] = unwrapped < level.size ? unwrapped : unwrapped - level.size;
    program_.bind(bound_, point_[bound_]);
    if (passes(bound_ + 1)) ++bound_;
  }
  return false;
}

// Knuth's estimate of a search tree: the product of the numbers of choices along a random path.
Enumerator::Estimate Enumerator::estimate(
    const std::function<std::uint32_t(std::uint32_t)>& below) {
  constexpr std::uint32_t most_tried = 64;
  restart(point_);
  Estimate tree{finished_ ? 0.0 : 1.0, 0};
  for (std::size_t k = 0; k < point_.size() && tree.configurations > 0; ++k) {
    const auto allows = [&](std::uint32_t index) {
      ++steps_;
      program_.bind(k, point_[k] = index);
      return passes(k + 1);
    };
    const std::uint32_t size = levels_[k].size;
    const std::uint32_t tried = std::min(size, most_tried);
    std::uint32_t allowed = 0;
    std::uint32_t chosen = 0;
    for (std::uint32_t i = 0; i < tried; ++i) {
      if (allows(tried == size ? i : below(size)) && below(++allowed) == 0) chosen = point_[k];
    }
    allows(chosen);
    tree.steps += tree.configurations * size;
    tree.configurations *= static_cast<double>(size) * allowed / tried;
  }
  finished_ = true;
  return tree;
}

std::vector<ParameterGroup> independent_groups(const Instance& instance) {
  std::vector<std::size_t> leader = all_parameters(instance);
  for (const Expression& constraint : instance.space().constraints) {
    const std::vector<std::size_t> tied = parameters_in(constraint, instance.space());
    for (const std::size_t parameter : tied) {
      const std::size_t replaced = leader[parameter];
      const std::size_t kept = leader[tied[0]];
      std::ranges::replace(leader, replaced, kept);
    }
  }
  const std::vector<std::size_t> order = order_for_pruning(instance);
  std::vector<ParameterGroup> groups;
  for (std::size_t i = 0; i < leader.size(); ++i) {
    ParameterGroup group;
    for (const std::size_t k : order) {
      if (leader[k] == i) group.parameters.push_back(k);
    }
    if (!group.parameters.empty()) groups.push_back(std::move(group));
  }
  // The constraints on the problem alone still need a group to be tested in.
  if (groups.empty()) groups.emplace_back();
  return groups;
}

}  // namespace warptune

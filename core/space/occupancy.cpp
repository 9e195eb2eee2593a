#include "core/space/occupancy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/device/context.hpp"
#include "core/space/argument_values.hpp"

namespace warptune {
namespace {

bool is_occupancy(const ScopeName& used) {
  return used.name.starts_with("occupancy.");
}

std::set<std::size_t> occupancy_slots_used(const Space& space, const LaunchSpec& launch) {
  std::set<std::size_t> slots;
  const auto note = [&](const Expression& expression) {
    for (const ScopeName& used : expression.names_used()) {
      if (is_occupancy(used)) slots.insert(used.slot);
    }
  };
  std::ranges::for_each(launch.grid, note);
  std::ranges::for_each(argument_expressions(space), note);
  return slots;
}

}  // namespace

void add_occupancy_names(Scope& scope, const Space& space, const std::string& refusal) {
  scope.push_back({"occupancy.blocks_per_sm", space.first_occupancy_slot(), refusal});
  scope.push_back({"occupancy.clusters", space.first_occupancy_slot() + 1, refusal});
}

std::optional<Location> check_occupancy_use(const Space& space) {
  std::vector<Expression> expressions;
  for (const KernelSpec* kernel :
       {&space.kernels[0], space.reference_kernel ? &*space.reference_kernel : &space.kernels[0]}) {
    for (const Expression& blocks : kernel->launch.grid) {
      expressions.push_back(blocks);
      if (kernel->convention != Convention::kernel_tuner || !space.has_sources ||
          !uses_occupancy(blocks))
        continue;
      for (const char* macro : {"grid_size_x", "grid_size_y", "grid_size_z"}) {
        if (!kernel->sources->contains_word(macro)) continue;
        blocks.where().fail(
            fmt::format("the source uses {}, but the grid is known only after compiling", macro),
            "Use gridDim there.");
      }
    }
  }
  std::ranges::copy(argument_expressions(space), std::back_inserter(expressions));
  const auto first = std::ranges::find_if(expressions, uses_occupancy);
  if (first == expressions.end()) return std::nullopt;
  if (space.driver) first->where().fail("a host loop has no one kernel to take the occupancy of");
  return first->where();
}

bool uses_occupancy(const Expression& expression) {
  return std::ranges::any_of(expression.names_used(), is_occupancy);
}

bool can_evaluate(const Expression& expression, const Bindings& bindings) {
  return std::ranges::all_of(expression.names_used(), [&](const ScopeName& used) {
    return !is_occupancy(used) || bindings[used.slot].truth();
  });
}

bool can_evaluate(std::span<const Expression> expressions, const Bindings& bindings) {
  return std::ranges::all_of(expressions,
                             [&](const Expression& one) { return can_evaluate(one, bindings); });
}

LaunchShape launch_of_loaded(const Instance& instance, const LaunchSpec& launch,
                             DeviceKernel& kernel, Bindings& bindings) {
  const Space& space = instance.space();
  LaunchShape shape = evaluate_launch(launch, bindings);
  const std::set<std::size_t> slots = occupancy_slots_used(space, launch);
  if (slots.empty()) return shape;
  for (const std::size_t slot : slots) {
    const bool counts_blocks = slot == space.first_occupancy_slot();
    const std::uint64_t resident =
        counts_blocks ? kernel.resident_blocks(shape) : kernel.resident_clusters(shape);
    if (resident == 0) {
      throw LaunchRefused(fmt::format(
          "the occupancy is 0: no {} fits, with {} threads and {} bytes of dynamic shared memory "
          "a block",
          counts_blocks ? "block" : "cluster", volume(shape.block), shape.shared_bytes));
    }
    bindings[slot] = resident;
  }
  shape = evaluate_launch(launch, bindings);
  // An empty grid is the caller's to judge: the launcher runs nothing for it.
  const auto why = volume(shape.grid) == 0 ? std::nullopt : why_unfit(shape, instance.device());
  if (why) throw LaunchRefused(*why);
  return shape;
}

}  // namespace warptune

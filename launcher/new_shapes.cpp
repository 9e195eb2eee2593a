// An application may meet a new shape at every launch. Choosing with reasons, and finding the
// binary by its compile request, take tens of microseconds. So once a variant has been launched in
// the full way, further shapes take all from that launch but the grid and the arguments' sizes.

#include <algorithm>

#include "core/space/occupancy.hpp"
#include "core/space/problems.hpp"
#include "launcher/kernel_state.hpp"

namespace warptune::detail {
namespace {

// All else is the same at each shape, or is worked out again in derive().
bool allows_precedents(const Space& space) {
  const LaunchSpec& launch = space.kernels[0].launch;
  return std::ranges::none_of(launch.grid, uses_occupancy) &&
         std::ranges::none_of(argument_expressions(space), uses_occupancy) &&
         !(launch.shared_carveout && follows_problem(space, *launch.shared_carveout));
}

bool differs_in_grid_alone(const LaunchShape& a, const LaunchShape& b) {
  return a.block == b.block && a.cluster == b.cluster && a.shared_bytes == b.shared_bytes &&
         a.local_bytes == b.local_bytes && !a.cooperative && !b.cooperative;
}

}  // namespace

void KernelState::note_precedent(const Catalog::Chosen& chosen,
                                 std::shared_ptr<const Prepared> prepared) {
  const Selection& selection = chosen.selection;
  const auto problem = std::span(chosen.instance.base())
                           .subspan(space_->first_problem_slot(), space_->problem.size());
  if (prepared->kernel == nullptr || !prepared->copies.empty() || !prepared->tensor_maps.empty() ||
      catalog_.problem_log().captures() ||
      find_precedent(selection.dispatcher.get(), selection.variant, problem) != nullptr ||
      !allows_precedents(*space_))
    return;
  for (std::size_t i = 0; precedents_.empty() && i < problem.size(); ++i) {
    if (reaches_code(*space_, space_->problem[i])) compiled_dimensions_.push_back(i);
  }
  precedents_.push_back({selection.dispatcher.get(),
                         selection.variant,
                         {problem.begin(), problem.end()},
                         std::move(prepared)});
}

const KernelState::Precedent* KernelState::find_precedent(const Dispatcher* dispatcher,
                                                          std::size_t variant,
                                                          std::span<const Value> problem) const {
  const auto found = std::ranges::find_if(precedents_, [&](const Precedent& one) {
    return one.variant == variant && one.dispatcher == dispatcher &&
           std::ranges::all_of(compiled_dimensions_,
                               [&](std::size_t i) { return one.problem[i] == problem[i]; });
  });
  return found != precedents_.end() ? &*found : nullptr;
}

bool KernelState::derive(const Problem& problem, Prepared& prepared) {
  if (precedents_.empty() || !Access::read_values(problem, *space_, problem_values_)) return false;
  const auto pick = catalog_.choose_quickly(problem_values_);
  const Precedent* precedent =
      pick ? find_precedent(pick->dispatcher.get(), pick->variant, problem_values_) : nullptr;
  if (precedent == nullptr) return false;
  const Prepared& like = *precedent->prepared;
  const Bindings& bindings = pick->fitted.bindings();
  prepared.space = like.space;
  prepared.signature = like.signature;
  prepared.shape = pick->fitted.launch();
  prepared.kernel = like.kernel;
  try {
    prepared.argument_bytes = like.signature->argument_bytes(bindings);
    if (!differs_in_grid_alone(like.shape, prepared.shape))
      like.kernel->prepare(prepared.shape, like.signature->parameter_sizes());
    if (!like.tuned_scalars.empty() || !like.tuned_members.empty())
      find_tuned_arguments(bindings, prepared);
  } catch (const DeviceFault&) {
    throw;
  } catch (const Error&) {
    return false;  // The full way tries the next variant, and words the error.
  }
  return true;
}

// Keeping a launch costs several times as much as deriving it, so that waits until its shape
// recurs. Not inlined, so that other launches do without its stack.
[[gnu::noinline]] void KernelState::launch_new(Destination to, const Problem& problem,
                                               std::span<const Argument> arguments) {
  Prepared once;
  std::unique_lock lock(mutex_);
  const bool is_derived =
      !precedents_.empty() && !prepared_.recurs(Access::key(problem)) && derive(problem, once);
  lock.unlock();
  if (is_derived) return run(once, to, arguments);
  run(*prepared_for(problem, false), to, arguments);
}

}  // namespace warptune::detail

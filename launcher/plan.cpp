#include <fmt/core.h>

#include <algorithm>

#include "core/backends/discovery.hpp"
#include "core/support/text.hpp"
#include "launcher/embedded.hpp"
#include "launcher/kernel_loader.hpp"
#include "launcher/plan_state.hpp"

namespace warptune {
namespace {

using detail::Access;
using detail::PlanState;

/// The cache's side of a Plan, shared with the plans that are spread from it.
class PlanSource {
 public:
  PlanSource(const Device& device, std::shared_ptr<const Space> space, const Problem& problem,
             const Options& options)
      : catalog_(std::move(space), Access::state(device)->context->info(), options),
        chosen_(catalog_.choose(Access::settings(problem), [&](const Catalog::Chosen& tried) {
          try_out(tried, Access::state(device)->context);
        })) {
    if (chosen_.uses != nullptr) chosen_.uses->add();
  }

  [[nodiscard]] const Catalog::Chosen& chosen() const { return chosen_; }

  std::shared_ptr<DeviceKernel> load(const std::shared_ptr<DeviceContext>& context,
                                     const KernelSpec& kernel) {
    const std::lock_guard lock(mutex_);
    const auto tried = tried_.extract({context.get(), &kernel});
    return tried ? tried.mapped() : load_anew(chosen_, context, kernel);
  }

 private:
  // Never shared, since each Step has constant memory of its own.
  std::shared_ptr<DeviceKernel> load_anew(const Catalog::Chosen& chosen,
                                          const std::shared_ptr<DeviceContext>& context,
                                          const KernelSpec& kernel) {
    return KernelLoader(context, catalog_.log()).load(chosen, kernel, {});
  }

  // The application acts on the choice before it asks for a kernel, which is too late to change it.
  void try_out(const Catalog::Chosen& chosen, const std::shared_ptr<DeviceContext>& context) {
    tried_.clear();
    if (chosen.selection.origin() == nullptr) return;
    for (const KernelSpec* kernel : chosen.instance.kernels_of(chosen.selection.config)) {
      tried_[{context.get(), kernel}] = load_anew(chosen, context, *kernel);
    }
  }

  std::mutex mutex_;
  Catalog catalog_;
  std::map<std::pair<const DeviceContext*, const KernelSpec*>, std::shared_ptr<DeviceKernel>>
      tried_;
  Catalog::Chosen chosen_;
};

std::shared_ptr<PlanState> open_plan(const Device& device,
                                     const std::shared_ptr<const Space>& space,
                                     const Problem& problem, const Options& options) {
  const auto source = std::make_shared<PlanSource>(device, space, problem, options);
  return std::make_shared<PlanState>(device, source->chosen(),
                                     std::bind_front(&PlanSource::load, source));
}

// A build may lack the variable, as under an #if. A name that no source has is misspelt, and would
// leave the kernel reading zeros.
void check_constant_name(const detail::StepState& step, const std::string& name) {
  for (const auto& sources : step.sources) {
    if (sources->pastes_tokens() || !sources->unknown_word_in(name)) return;
  }
  throw InputError(fmt::format(
      "the kernels' sources declare no '{}'. Name a Constant after its __constant__ variable.",
      name));
}

// Returns whether the table is a parameter too. It is uploaded once, and waited for, on a queue of
// its own: so it is there for every stream, and no graph captures the copy.
bool provide_constant(detail::StepState& step, const detail::Argument& table) {
  const std::shared_ptr<detail::MemoryState>& memory = Access::state(table);
  auto held = step.constants.find(*table.name);
  if (held == step.constants.end()) {
    const auto queue = step.device->context->make_queue();
    const bool is_variable =
        step.kernel->set_constant(*queue, *table.name, memory->handle, memory->bytes);
    queue->synchronize();
    if (is_variable) check_constant_name(step, *table.name);
    held = step.constants.insert({*table.name, {memory, !is_variable}}).first;
  }
  if (held->second.memory != memory) {
    throw InputError(
        fmt::format("a Plan's kernel keeps the first Constant '{}' that it is given", *table.name));
  }
  return held->second.is_parameter;
}

}  // namespace

PlanState::PlanState(Device device, Catalog::Chosen chosen, Loader loader)
    : device_(std::move(device)),
      chosen_(std::move(chosen)),
      choice_(
          Access::choice(std::make_shared<const ChoiceState>(chosen_.instance, chosen_.selection))),
      loader_(std::move(loader)) {}

std::shared_ptr<detail::StepState> PlanState::step(std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = steps_.find(name); known != steps_.end()) return known->second;
  const Settings& config = chosen_.selection.config;
  std::vector<std::string> names;
  for (const KernelSpec* kernel : chosen_.instance.kernels_of(config)) {
    names.push_back(kernel->name);
    if (kernel->name != name) continue;
    auto step = std::make_shared<StepState>();
    step->device = Access::state(device_);
    step->kernel = loader_(step->device->context, *kernel);
    for (const KernelSpec& any : chosen_.instance.space().kernels)
      step->sources.push_back(any.sources);
    step->shape = evaluate_launch(kernel->launch, chosen_.instance.bind(config));
    return steps_[kernel->name] = step;
  }
  throw InputError(fmt::format("'{}' has no kernel '{}' with {}. {}", chosen_.instance.space().name,
                               name, config.describe(), suggest(name, names)));
}

std::shared_ptr<PlanState> PlanState::on(Device other) const {
  return std::make_shared<PlanState>(std::move(other), chosen_, loader_);
}

Plan::Plan(const std::filesystem::path& space, const Problem& problem, const Options& options) {
  const auto loaded = open_space(space);
  state_ = open_plan(detail::default_device(loaded->backends), loaded, problem, options);
}

Plan::Plan(const Device& device, const std::filesystem::path& space, const Problem& problem,
           const Options& options)
    : state_(open_plan(device, open_space(space), problem, options)) {}

const Device& Plan::device() const {
  return state_->device();
}

const Choice& Plan::choice() const {
  return state_->choice();
}

Step Plan::kernel(std::string_view name) const {
  return Step(state_->step(name));
}

std::vector<Plan> Plan::spread(std::size_t count) const {
  std::vector<Plan> plans{*this};
  if (count <= 1) return plans;
  const DeviceInfo& own = Access::state(device())->context->info();
  for (const DeviceInfo& other : list_devices(own.backend).devices) {
    if (plans.size() < count && other.index != own.index && other.identity() == own.identity()) {
      plans.push_back(Plan(state_->on(Device(other.selector()))));
    }
  }
  return plans;
}

std::uint64_t Step::block_size() const {
  return volume(state_->shape.block);
}

void Step::launch_list(const Stream& stream, const Grid& grid,
                       std::span<const detail::Argument> arguments) const {
  using Kind = detail::Argument::Kind;
  detail::StepState& step = *state_;
  if (Access::device_of(stream) != step.device.get()) {
    throw InputError("the Stream is of another Device than the kernel");
  }
  LaunchShape shape = step.shape;
  shape.grid = grid.blocks;
  if (volume(shape.grid) == 0) return;
  if (const auto why = why_unfit(shape, step.device->context->info())) throw LaunchRefused(*why);

  const std::lock_guard lock(step.mutex);
  DeviceQueue& queue = Access::queue(stream);
  step.raw.clear();
  for (const detail::Argument& argument : arguments) {
    if (argument.kind == Kind::pointer) {
      if (argument.size != 0 && !step.device->context->info().traits().has_addresses) {
        throw InputError("only CUDA takes a pointer as an argument; pass a Buffer or a cl_mem");
      }
      step.raw.push_back(raw(argument.number.bits));
      continue;
    }
    if (argument.kind != Kind::buffer && argument.kind != Kind::constant) {
      step.raw.push_back({argument.data, argument.size});
      continue;
    }
    const detail::MemoryState& memory = *Access::state(argument);
    if (memory.device != step.device)
      throw InputError("a Buffer is of another Device than the kernel");
    if (argument.kind == Kind::buffer || provide_constant(step, argument)) {
      step.raw.push_back(raw(memory.handle));
    }
  }
  step.kernel->launch(queue, shape, step.raw);
}

}  // namespace warptune

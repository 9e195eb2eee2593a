#include "launcher/kernel_state.hpp"

#include <algorithm>

#include "core/space/occupancy.hpp"

namespace warptune::detail {
namespace {

std::shared_ptr<const Space> of_one_launch(std::shared_ptr<const Space> space) {
  if (const auto& driver = space->driver) {
    driver->where.fail("this space is for a host loop, not for one launch",
                       "Open it as a warptune::Plan.");
  }
  return space;
}

}  // namespace

KernelState::KernelState(Device device, std::shared_ptr<const Space> space, const Options& options)
    : device_(std::move(device)),
      open_(*Access::state(device_)),
      space_(of_one_launch(std::move(space))),
      has_default_stream_(open_.context->info().traits().has_default_stream),
      signature_(std::make_shared<const Signature>(*space_, open_)),
      passes_constants_(
          !std::ranges::all_of(signature_->parameters(), &Signature::Parameter::is_passed)),
      catalog_(space_, open_.context->info(), options),
      loader_(open_.context, catalog_.log()),
      constants_(*space_, open_) {}

void KernelState::launch(Destination to, const Problem& problem,
                         std::span<const Argument> arguments) {
  if (const Prepared* known = prepared_.find(Access::key(problem)))
    return run(*known, to, arguments);
  launch_new(to, problem, arguments);
}

void KernelState::launch_foreign(void* stream, const Problem& problem,
                                 std::span<const Argument> arguments) {
  launch({stream == nullptr && !has_default_stream_ ? &open_.queue() : nullptr, stream}, problem,
         arguments);
}

void KernelState::prepare(const Problem& problem) {
  open_.queue();
  prepared_for(problem, true);
}

Choice KernelState::choice(const Problem& problem) {
  const Prepared* known = prepared_.find(Access::key(problem));
  if (auto choice = known != nullptr ? known->choice : prepared_for(problem, false)->choice)
    return Access::choice(std::move(choice));
  const std::lock_guard lock(mutex_);
  return *choices_.find_or_make(Access::key(problem), false, [&] {
    return std::make_shared<const Choice>(Access::choice(prepare_anew(problem)->choice));
  });
}

void KernelState::set_constant(std::string_view name, const Argument& buffer) {
  const std::lock_guard lock(mutex_);
  constants_.set(name, buffer);
}

void KernelState::run(const Prepared& prepared, Destination to,
                      std::span<const Argument> arguments) {
  Frame frame;
  prepared.signature->marshal(arguments, prepared.argument_bytes, frame);
  constants_.check(prepared.argument_bytes);
  if (prepared.kernel == nullptr) return;
  for (const auto& [parameter, scalar] : prepared.tuned_scalars)
    frame.values[parameter] = scalar.bytes.data();
  if (prepared.tensor_maps.has_arguments())
    return submit_with_tensor_maps(prepared, to, arguments, frame);
  submit(prepared, to, frame);
}

// Not inlined, so that other launches do without its stack.
[[gnu::noinline]] void KernelState::submit_with_tensor_maps(const Prepared& prepared,
                                                            Destination to,
                                                            std::span<const Argument> arguments,
                                                            Frame& frame) {
  TensorMaps::Storage storage;
  prepared.tensor_maps.encode_arguments(arguments, frame, storage);
  submit(prepared, to, frame);
}

inline void KernelState::submit(const Prepared& prepared, Destination to, Frame& frame) {
  if (prepared.uses != nullptr) prepared.uses->add();
  if (passes_constants_ || !prepared.copies.empty() || !prepared.tuned_members.empty() ||
      prepared.awaits_capture.load(std::memory_order_relaxed)) {
    return submit_under_lock(prepared, to, frame);
  }
  prepared.kernel->submit(to, prepared.shape, frame.values.data());
}

// The lock also keeps another thread's copy from coming between a variable's and its launch.
void KernelState::submit_under_lock(const Prepared& prepared, Destination to, Frame& frame) {
  const std::lock_guard lock(mutex_);
  for (std::size_t i = 0; i < prepared.signature->parameters().size(); ++i) {
    const Signature::Parameter& parameter = prepared.signature->parameters()[i];
    if (!parameter.is_passed) frame.values[i] = &constants_.handle(parameter.index);
  }
  std::vector<std::string> structs;
  structs.reserve(prepared.tuned_members.size());
  for (const auto& [parameter, members] : prepared.tuned_members) {
    std::string& copy = structs.emplace_back(static_cast<const char*>(frame.values[parameter]),
                                             prepared.signature->parameter_sizes()[parameter]);
    for (const auto& [offset, bytes] : members) copy.replace(offset, bytes.size(), bytes);
    prepared.tensor_maps.encode_members(parameter, copy);
    frame.values[parameter] = copy.data();
  }
  if (prepared.awaits_capture) capture(prepared, to, frame);
  prepared.copies.queue_before(to, frame);
  prepared.kernel->submit(to, prepared.shape, frame.values.data());
  prepared.copies.queue_after(to, frame);
}

std::shared_ptr<const KernelState::Prepared> KernelState::prepared_for(const Problem& problem,
                                                                       bool keep) {
  const std::lock_guard lock(mutex_);
  return prepared_.find_or_make(Access::key(problem), keep, [&] {
    const auto derived = std::make_shared<Prepared>();
    return !keep && derive(problem, *derived) ? derived : prepare_anew(problem);
  });
}

std::shared_ptr<const KernelState::Prepared> KernelState::prepare_anew(const Problem& problem) {
  auto prepared = std::make_shared<Prepared>();
  const Catalog::Chosen chosen = catalog_.choose(
      Access::settings(problem), [&](const Catalog::Chosen& tried) { load(tried, *prepared); });
  auto choice = std::make_shared<ChoiceState>(chosen.instance, chosen.selection);
  choice->shape = prepared->shape;
  choice->knows_grid = true;
  prepared->choice = std::move(choice);
  prepared->uses = chosen.uses;
  prepared->awaits_capture = catalog_.problem_log().captures();
  if (chosen.selection.dispatcher) note_precedent(chosen, prepared);
  return prepared;
}

void KernelState::load(const Catalog::Chosen& chosen, Prepared& prepared) {
  const KernelSpec& spec = space_->kernels[0];
  Bindings bindings = chosen.instance.bind(chosen.selection.config);
  const bool has_fixed_types = space_->variable_types.expressions.empty();
  prepared.space = has_fixed_types ? space_ : chosen.instance.space_for(bindings);
  prepared.signature =
      has_fixed_types ? signature_ : std::make_shared<const Signature>(*prepared.space, open_);
  prepared.shape = evaluate_launch(spec.launch, bindings);
  DeviceKernel* kernel = nullptr;
  if (volume(prepared.shape.grid) > 0) {
    kernel = loader_.load(chosen, spec, prepared.shape).get();
    prepared.shape = launch_of_loaded(chosen.instance, spec.launch, *kernel, bindings);
  }
  prepared.argument_bytes = prepared.signature->argument_bytes(bindings);
  if (volume(prepared.shape.grid) == 0) return;
  kernel->prepare(prepared.shape, prepared.signature->parameter_sizes());
  constants_.attach(*kernel);
  prepared.copies = {
      *prepared.space, *prepared.signature, bindings, prepared.argument_bytes, *kernel, open_};
  prepared.tensor_maps = {*prepared.space, *prepared.signature, bindings, *open_.context};
  find_tuned_arguments(bindings, prepared);
  prepared.kernel = kernel;
}

void KernelState::find_tuned_arguments(const Bindings& bindings, Prepared& prepared) const {
  prepared.tuned_scalars.clear();
  prepared.tuned_members.clear();
  for (std::size_t i = 0; i < prepared.signature->parameters().size(); ++i) {
    const Signature::Parameter& parameter = prepared.signature->parameters()[i];
    if (parameter.spec->by_pointer) continue;
    std::vector<ArgumentPart> parts =
        parts_set_by_space(*prepared.space, *parameter.spec, bindings);
    if (parts.empty() && !prepared.tensor_maps.has_members(i)) continue;
    if (parameter.takes_number) {
      prepared.tuned_scalars.emplace_back(i, std::move(parts[0]));
    } else {
      prepared.tuned_members.emplace_back(i, std::move(parts));
    }
  }
}

void KernelState::capture(const Prepared& prepared, Destination to, const Frame& frame) {
  const auto borrowed = to.queue == nullptr ? open_.context->borrow_queue(to.foreign) : nullptr;
  DeviceQueue& queue = borrowed ? *borrowed : *to.queue;
  // While a graph is recorded, the buffers do not yet hold what the kernel will see.
  if (queue.is_recording()) return;
  prepared.awaits_capture = false;

  const auto& parameters = prepared.signature->parameters();
  const Instance instance(space_, open_.context->info(), prepared.choice->problem);
  catalog_.problem_log().capture(instance, [&](const SaveCaptured& save) {
    for (std::size_t index = 0; index < space_->arguments.size(); ++index) {
      const ArgumentSpec& spec = prepared.space->arguments[index];
      const auto parameter = std::ranges::find(parameters, index, &Signature::Parameter::index);
      std::string value;
      if (spec.by_pointer) {
        value = download(queue, {frame.memory(parameter - parameters.begin())}, spec.bytes);
      } else if (parameter != parameters.end()) {
        value.assign(static_cast<const char*>(frame.values[parameter - parameters.begin()]),
                     spec.bytes);
      } else if (spec.buffer) {
        value.assign(reinterpret_cast<const char*>(&constants_.handle(index)), spec.bytes);
      } else if (is_set_as_constant(*space_, spec)) {
        value = download(queue, {constants_.handle(index)}, spec.bytes);
      }
      capture_argument(*prepared.space, spec, value, instance.base(), queue, save);
    }
  });
}

}  // namespace warptune::detail

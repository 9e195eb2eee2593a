#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/backends/discovery.hpp"
#include "core/cuda/cuda_backend.hpp"
#include "core/opencl/opencl_backend.hpp"
#include "launcher/access.hpp"

namespace warptune {
namespace {

/// Null where the thread has none, or CUDA is of no use.
std::shared_ptr<DeviceContext> current_cuda_context(const std::vector<Backend>& usable) {
  void* const current =
      std::ranges::count(usable, Backend::cuda) > 0 ? cuda::current_context() : nullptr;
  return current != nullptr ? cuda::adopt_context(current) : nullptr;
}

DeviceInfo device_of_environment(const std::vector<Backend>& usable) {
  try {
    return find_device(environment_variable("WARPTUNE_DEVICE").value_or(""), usable);
  } catch (const InputError& error) {
    throw InputError(fmt::format("WARPTUNE_DEVICE: {}", error.what()));
  }
}

}  // namespace

Device detail::default_device(const std::vector<Backend>& usable) {
  auto context = current_cuda_context(usable);
  if (!context) context = open_device(device_of_environment(usable));
  return Access::device(std::make_shared<DeviceState>(std::move(context)));
}

DeviceInfo detail::default_device_info(const std::vector<Backend>& usable) {
  const auto context = current_cuda_context(usable);
  return context ? context->info() : device_of_environment(usable);
}

Device::Device(std::string_view selector)
    : state_(selector.empty()
                 ? detail::default_device({all_backends.begin(), all_backends.end()}).state_
                 : std::make_shared<detail::DeviceState>(open_device(find_device(selector)))) {}

Device Device::from_cuda(void* context) {
  if (context == nullptr) context = cuda::current_context();
  if (context == nullptr) {
    throw InputError("this thread has no current CUDA context; call cudaSetDevice() first");
  }
  return Device(std::make_shared<detail::DeviceState>(cuda::adopt_context(context)));
}

Device Device::from_opencl(void* queue) {
  if (queue == nullptr) throw InputError("the OpenCL queue is null");
  const auto context = opencl::adopt_context_of(queue);
  return Device(std::make_shared<detail::DeviceState>(context, context->borrow_queue(queue)));
}

std::string Device::name() const {
  return state_->context->info().name;
}

std::string Device::selector() const {
  return state_->context->info().selector();
}

Stream Device::stream() const {
  return detail::Access::own_stream(*this);
}

void Device::synchronize() const {
  state_->synchronize_all();
}

namespace detail {

DeviceQueue& DeviceState::create_own_queue() {
  const std::lock_guard lock(mutex_);
  if (!owned_queue_) owned_queue_ = context->make_queue();
  queue_.store(owned_queue_.get(), std::memory_order_release);
  return *owned_queue_;
}

std::shared_ptr<DeviceQueue> DeviceState::make_queue() {
  std::shared_ptr<DeviceQueue> made = context->make_queue();
  const std::lock_guard lock(mutex_);
  std::erase_if(other_queues_, [](const auto& other) { return other.expired(); });
  other_queues_.push_back(made);
  return made;
}

void DeviceState::synchronize_all() {
  queue().synchronize();
  synchronize_others();
}

void DeviceState::synchronize_others() {
  const std::lock_guard lock(mutex_);
  for (const auto& other : other_queues_) {
    if (const auto alive = other.lock(); alive && !alive->is_recording()) alive->synchronize();
  }
}

std::size_t bytes_of(std::size_t count, std::size_t element_size) {
  std::size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes)) {
    throw InputError(fmt::format("a buffer of {} elements is too large", count));
  }
  return bytes;
}

Memory::Memory(const Device& device, std::size_t count, std::size_t element_size) {
  const std::size_t bytes = bytes_of(count, element_size);
  auto memory = Access::state(device)->context->allocate(bytes);
  const MemoryHandle handle = memory->handle();
  state_ = std::make_shared<MemoryState>(
      MemoryState{Access::state(device), std::move(memory), handle, bytes});
}

void* Memory::handle() const {
  return std::bit_cast<void*>(state_->handle);
}

std::size_t Memory::bytes() const {
  return state_->bytes;
}

void Memory::write_bytes(std::span<const std::byte> from) {
  if (from.size() > bytes()) {
    throw InputError(fmt::format("{} bytes do not fit a buffer of {}", from.size(), bytes()));
  }
  state_->device->synchronize_others();
  state_->device->queue().write({state_->handle, 0}, from.data(), from.size());
  state_->device->queue().synchronize();
}

void Memory::read_bytes(std::span<std::byte> to) const {
  state_->device->synchronize_others();
  state_->device->queue().read(to.data(), {state_->handle, 0}, to.size());
  state_->device->queue().synchronize();
}

}  // namespace detail
}  // namespace warptune

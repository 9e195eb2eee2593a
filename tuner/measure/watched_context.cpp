#include "tuner/measure/watched_context.hpp"

#include <fmt/core.h>

#include "core/support/clock.hpp"

namespace warptune {

class WatchedContext::Memory final : public DeviceMemory {
 public:
  Memory(const DeviceResources& resources, std::size_t data_bytes, std::size_t number)
      : bytes(data_bytes),
        word(guard_word_for(resources.instance.space().arguments.size() + number)),
        whole(resources.context.allocate(bytes + 2 * guard_bytes)),
        data_(whole->tail(guard_bytes)) {
    resources.checks.write_guards(whole->handle(), bytes, word);
    resources.queue.fill({handle(), 0}, poison_byte(ScalarType::float32), bytes);
    resources.queue.synchronize();
  }

  [[nodiscard]] MemoryHandle handle() const override { return data_->handle(); }
  [[nodiscard]] std::unique_ptr<DeviceMemory> tail(std::size_t offset) const override {
    return whole->tail(guard_bytes + offset);
  }

  std::size_t bytes;
  std::uint32_t word;
  std::unique_ptr<DeviceMemory> whole;
  /// Expires with this.
  std::shared_ptr<const Memory*> token = std::make_shared<const Memory*>(this);

 private:
  std::unique_ptr<DeviceMemory> data_;
};

class WatchedContext::Kernel final : public DeviceKernel {
 public:
  Kernel(WatchedContext& context, std::unique_ptr<DeviceKernel> real)
      : context_(context), real_(std::move(real)) {}

  void launch(DeviceQueue& queue, const LaunchShape& shape,
              std::span<const RawArgument> arguments) override {
    if (!context_.watching_ || std::exchange(launched_, true)) {
      return real_->launch(queue, shape, arguments);
    }
    queue.synchronize();
    context_.trial_context_.announce(Activity::compiling);
    const Stopwatch watch;
    queue.time({.prepare = {},
                .work = [&] { real_->launch(queue, shape, arguments); },
                .gated = false,
                .started =
                    [&] {
                      context_.compiling_ms_ += watch.milliseconds();
                      context_.trial_context_.announce(Activity::running);
                    }});
  }
  void prepare(const LaunchShape& shape, std::span<const std::size_t> sizes) override {
    real_->prepare(shape, sizes);
  }
  void submit(Destination to, const LaunchShape& shape, const void* const* values) override {
    real_->submit(to, shape, values);
  }
  bool set_constant(DeviceQueue& queue, const std::string& name, MemoryHandle from,
                    std::size_t bytes) override {
    return real_->set_constant(queue, name, from, bytes);
  }
  Resources resources(const LaunchShape& shape) override { return real_->resources(shape); }

 private:
  WatchedContext& context_;
  std::unique_ptr<DeviceKernel> real_;
  bool launched_ = false;
};

std::unique_ptr<DeviceMemory> WatchedContext::allocate(std::size_t bytes) {
  std::erase_if(allocations_, [](const auto& memory) { return memory.expired(); });
  auto memory = std::make_unique<Memory>(trial_context_.resources, bytes, allocations_.size());
  allocations_.push_back(memory->token);
  return memory;
}

std::unique_ptr<DeviceKernel> WatchedContext::load(const Binary& binary) {
  auto real = trial_context_.resources.context.load(binary);
  if (!info().is_cpu) return real;
  return std::make_unique<Kernel>(*this, std::move(real));
}

std::optional<Fault> WatchedContext::check_guards() {
  for (const auto& allocation : allocations_) {
    const auto token = allocation.lock();
    if (!token) continue;
    const Memory& memory = **token;
    trial_context_.resources.checks.check_guards(memory.whole->handle(), memory.bytes, memory.word);
    const Findings found = trial_context_.resources.checks.finish()[0];
    if (found.soft_faults == 0) continue;
    return Fault{
        Status::out_of_bounds,
        fmt::format("it wrote {} one of the driver's own buffers, of {} bytes",
                    found.first_fault < guard_bytes ? "before the start of" : "past the end of",
                    memory.bytes)};
  }
  return std::nullopt;
}

}  // namespace warptune

#pragma once

// The launcher's view of the insides of its public classes.

#include <warptune/driver.hpp>
#include <warptune/launcher.hpp>

#include <atomic>
#include <mutex>

#include "cache/select.hpp"
#include "core/device/context.hpp"
#include "launcher/problem_table.hpp"

namespace warptune::detail {

class DeviceState {
 public:
  explicit DeviceState(std::shared_ptr<DeviceContext> open,
                       std::unique_ptr<DeviceQueue> own = nullptr)
      : context(std::move(open)), owned_queue_(std::move(own)), queue_(owned_queue_.get()) {}

  /// The device's own. An application that brings its streams never pays for creating it.
  DeviceQueue& queue() {
    DeviceQueue* own = queue_.load(std::memory_order_acquire);
    return own != nullptr ? *own : create_own_queue();
  }
  std::shared_ptr<DeviceQueue> make_queue();
  /// Waits for the device's own queue, and for all that make_queue() gave and that still exist.
  void synchronize_all();
  /// The same without the device's own, and without one that another thread is recording.
  void synchronize_others();

  const std::shared_ptr<DeviceContext> context;

 private:
  DeviceQueue& create_own_queue();

  std::mutex mutex_;
  std::unique_ptr<DeviceQueue> owned_queue_;
  std::atomic<DeviceQueue*> queue_;
  std::vector<std::weak_ptr<DeviceQueue>> other_queues_;
};

/// Among `usable`: the thread's current CUDA context, else WARPTUNE_DEVICE, else the best present.
Device default_device(const std::vector<Backend>& usable);
DeviceInfo default_device_info(const std::vector<Backend>& usable);

/// Throws InputError where the product overflows.
std::size_t bytes_of(std::size_t count, std::size_t element_size);

struct MemoryState {
  std::shared_ptr<DeviceState> device;
  /// Null for memory that the tuner lends.
  std::unique_ptr<DeviceMemory> memory;
  MemoryHandle handle;
  std::size_t bytes;
};

/// The space's arguments, as the tuner hands them to a driver.
struct ArgumentsState {
  struct Item {
    const ArgumentSpec* spec;
    /// Set for a buffer.
    std::shared_ptr<MemoryState> memory;
    std::string bytes;
  };
  std::vector<Item> items;
};

struct ChoiceState {
  ChoiceState(const Instance& instance, const Selection& selection);
  /// Throws InputError for a name that neither the configuration nor the problem has.
  [[nodiscard]] const Value& value_of(std::string_view name) const;

  Match match;
  std::string reason;
  Settings config;
  Settings problem;
  /// Unset for a host loop.
  std::optional<LaunchShape> shape;
  /// False where it follows the occupancy of a kernel that was not loaded.
  bool knows_grid = true;
};

Value to_value(const Number& number);

struct Access {
  static const std::shared_ptr<DeviceState>& state(const Device& device) { return device.state_; }
  static const std::shared_ptr<MemoryState>& state(const Argument& buffer) {
    return static_cast<const Memory*>(buffer.data)->state_;
  }
  static KernelState& state(Kernel& kernel) { return *kernel.state_; }
  static const ChoiceState& state(const Choice& choice) { return *choice.state_; }

  static ProblemKey key(const Problem& problem) {
    if (!problem.spilled_.empty()) return problem.spilled_;
    return {problem.local_.data(), problem.local_size_};
  }
  static Settings settings(const Problem& problem);
  /// The same in the space's order. False unless the problem names each dimension once.
  static bool read_values(const Problem& problem, const Space& space, Value::List& values);
  static Choice choice(std::shared_ptr<const ChoiceState> state) {
    return Choice(std::move(state));
  }

  static DeviceQueue& queue(const Stream& stream) { return *stream.queue_; }
  static const DeviceState* device_of(const Stream& stream) { return stream.device_.get(); }
  static Stream own_stream(const Device& device);
  static Device device(std::shared_ptr<DeviceState> state) { return Device(std::move(state)); }
  static Plan plan(std::shared_ptr<PlanState> state) { return Plan(std::move(state)); }
  static Arguments arguments(std::shared_ptr<const ArgumentsState> state) {
    return Arguments(std::move(state));
  }
};

}  // namespace warptune::detail

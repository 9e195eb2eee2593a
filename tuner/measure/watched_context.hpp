#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tuner/measure/trial.hpp"

namespace warptune {

/// The device as a driver sees it. What the driver allocates is poisoned and lies between guard
/// zones, and on a CPU the code generation at a kernel's first launch is told apart from running.
class WatchedContext final : public DeviceContext {
 public:
  explicit WatchedContext(const TrialContext& trial_context) : trial_context_(trial_context) {}

  [[nodiscard]] const DeviceInfo& info() const override {
    return trial_context_.resources.context.info();
  }
  std::unique_ptr<DeviceQueue> make_queue() override {
    return trial_context_.resources.context.make_queue();
  }
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    return trial_context_.resources.context.allocate_pinned(bytes);
  }
  std::unique_ptr<DeviceQueue> borrow_queue(void* foreign) override {
    return trial_context_.resources.context.borrow_queue(foreign);
  }
  std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override;
  std::unique_ptr<DeviceKernel> load(const Binary& binary) override;

  /// Of the memory that is still allocated.
  std::optional<Fault> check_guards();

  /// While set, a kernel's first launch on a CPU waits until it has run. That would upset a
  /// measurement, so it is for the first run alone.
  void watch_first_launches(bool watch) { watching_ = watch; }
  /// The time that such launches have spent compiling.
  [[nodiscard]] double compiling_ms() const { return compiling_ms_; }

 private:
  class Memory;
  class Kernel;

  const TrialContext& trial_context_;
  std::vector<std::weak_ptr<const Memory*>> allocations_;
  bool watching_ = false;
  double compiling_ms_ = 0;
};

}  // namespace warptune

#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "cache/result.hpp"
#include "core/space/instance.hpp"
#include "tuner/measure/device_checks.hpp"

namespace warptune {

/// What a buffer needs of its surroundings. They outlive it.
struct Rig {
  const Instance& instance;
  DeviceContext& context;
  DeviceQueue& queue;
  DeviceChecks& checks;
};

struct Fault {
  Status status;
  std::string message;
};

/// One buffer argument between two guard zones, with a copy of its first contents and of what
/// the reference left in it.
class GuardedBuffer {
 public:
  static constexpr std::size_t most_checks = 2;

  GuardedBuffer(const Rig& rig, std::size_t argument);

  /// Sizes the buffer for a configuration. The zone after it follows the size.
  void fit(const Bindings& bindings);
  /// Poisons an output, or gives it its first contents again. Leaves a sound input alone.
  void reset();
  /// Whether each launch needs a reset() first, because the kernel works in place.
  [[nodiscard]] bool works_in_place() const { return buffer_.is_output && original_ != nullptr; }

  /// Takes the present contents, or the space's file, as what candidates must match.
  void keep_as_expected();
  void load_expected();

  void queue_checks();
  /// Takes this buffer's findings off the front of `findings`.
  std::optional<Fault> judge(std::span<const Findings>& findings);
  /// After judge(): whether the kernel left anything but poison among the compared elements.
  [[nodiscard]] bool was_written() const { return written_; }
  [[nodiscard]] bool is_compared() const { return expected_ != nullptr; }

  /// Over the copies, which no guard protects from a write that lands far away.
  void queue_checksums();

  [[nodiscard]] const MemoryHandle& handle() const { return handle_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  void grow(std::size_t bytes);
  void fill_original();
  void settle_tolerance();
  [[nodiscard]] Fault describe_overrun(const Findings& found) const;
  [[nodiscard]] Fault describe_mismatch(const Findings& found) const;
  [[nodiscard]] std::string element_text(MemoryHandle memory, std::uint64_t position) const;

  Rig rig_;
  std::size_t argument_;
  const ArgumentSpec& spec_;
  const BufferSpec& buffer_;
  ScalarType type_;
  std::uint32_t guard_word_;

  std::unique_ptr<DeviceMemory> whole_;
  std::unique_ptr<DeviceMemory> data_;
  MemoryHandle handle_ = 0;
  std::size_t capacity_ = 0;
  std::size_t bytes_ = 0;
  Elements elements_;
  bool disturbed_ = true;
  bool written_ = false;

  std::unique_ptr<DeviceMemory> original_;
  std::unique_ptr<DeviceMemory> expected_;
  std::size_t expected_bytes_ = 0;
  Elements expected_elements_;
  /// With the reference's scale worked in.
  Tolerance tolerance_;
};

}  // namespace warptune

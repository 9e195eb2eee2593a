#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/device/compiler.hpp"
#include "core/device/context.hpp"
#include "core/space/space.hpp"
#include "tuner/base/buffer_plan.hpp"

namespace warptune {

/// What the zones of buffer `number` hold. It differs between buffers, or copying one zone over
/// another would go unseen. As a float, a double or a half it is a moderate number, so that adding
/// to it or scaling it changes its bits; a NaN or a huge number would not change.
constexpr std::uint32_t guard_word_for(std::size_t number) {
  return 0x3F803D80U + ((static_cast<std::uint32_t>(number + 1) * 0x001D0013U) & 0x007F007FU);
}

/// An output is filled with this byte before a launch. For floats it makes a NaN; for integers
/// it avoids the common -1.
constexpr std::uint8_t poison_byte(ScalarType type) {
  return is_floating(type) ? 0xFF : 0xA5;
}

/// What the support kernel found in one check.
struct Findings {
  std::uint32_t soft_faults = 0;
  /// NaN, unwritten, or written where the reference wrote nothing.
  std::uint32_t hard_faults = 0;
  std::uint32_t first_fault = UINT32_MAX;
  std::uint32_t any_written = 0;
};

CompileRequest support_kernel_request(Backend backend);

/// Fills and checks buffers on the device. A check is queued, and finish() gives the findings of
/// all in the order queued.
class DeviceChecks {
 public:
  DeviceChecks(DeviceContext& context, DeviceQueue& queue, const Binary& support_kernel);

  /// Element i depends on `seed` and i alone. Integers take any width up to the type's.
  void fill_random(MemoryHandle memory, ScalarType type, std::uint64_t count, std::uint64_t seed,
                   const Value& low, const Value& high);
  void fill_normal(MemoryHandle memory, ScalarType type, std::uint64_t count, std::uint64_t seed);
  void write_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word);

  /// A fault's index counts from the start of the zone before into the zone after.
  void check_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word);
  void compare(MemoryHandle got, const Elements& got_elements, MemoryHandle expected,
               const Elements& expected_elements, ScalarType type, const Tolerance& tolerance,
               bool poisoned);
  void compare_bytes(MemoryHandle a, MemoryHandle b, std::size_t bytes);
  /// The sum comes back as soft_faults.
  void checksum(MemoryHandle memory, std::size_t bytes);

  std::vector<Findings> finish();

 private:
  struct Job;
  void launch(Job job, MemoryHandle a, MemoryHandle b);
  void queue_check(Job job, MemoryHandle a, MemoryHandle b);
  /// Waits for the queued checks, which frees their slots for more.
  void collect();

  DeviceQueue& queue_;
  std::unique_ptr<DeviceKernel> kernel_;
  std::uint64_t block_size_;
  const std::vector<Findings> blank_;
  std::unique_ptr<DeviceMemory> reports_;
  std::uint32_t queued_ = 0;
  std::vector<Findings> collected_;
};

}  // namespace warptune

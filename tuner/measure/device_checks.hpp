#pragma once

#include <bit>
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

/// What a kernel finds in memory that it must not read. Every candidate meets the usual poison,
/// which for floats is a NaN. But fmax() ignores a NaN, and atomicMax() a negative integer, so
/// finalists also meet a number near each end of the type's range.
enum class Poison : std::uint8_t { usual, high, low };

/// An output is filled with this byte before a launch. The usual one avoids the common -1 and 0.
inline std::uint8_t poison_byte(ScalarType type, Poison poison = Poison::usual) {
  if (poison == Poison::usual) return is_floating(type) ? 0xFF : 0xA5;
  if (is_floating(type)) return poison == Poison::high ? 0x7B : 0xFB;
  if (lowest_of(type) < 0) return poison == Poison::high ? 0x7F : 0x80;
  return poison == Poison::high ? 0xFE : 0x00;
}

struct ComparisonRules {
  /// What the output held before the launch, unless the space gives it contents.
  Poison poison = Poison::usual;
  /// No right element equals the poison by chance, so one that does is never excused.
  bool poison_is_rare = false;
  /// The usual poison stands among the expected values wherever the reference wrote nothing.
  bool reference_ran_on_poison = false;
  bool nan_matches = false;
};

/// What the support kernel found in one check.
struct Findings {
  std::uint32_t soft_faults = 0;
  /// NaN, unwritten, or written where the reference wrote nothing.
  std::uint32_t hard_faults = 0;
  std::uint32_t first_fault = UINT32_MAX;
  std::uint32_t any_written = 0;
  /// Elements in which both the launch and the reference's left their poison.
  std::uint32_t unwritten = 0;
  // Among the expected elements.
  std::uint32_t infinite = 0;
  std::uint32_t not_a_number = 0;
  // The complements of floats' bits, since the device has a portable atomic minimum.
  std::uint32_t worst_error_bits = UINT32_MAX;
  std::uint32_t worst_relative_error_bits = UINT32_MAX;

  /// Among the soft faults.
  [[nodiscard]] double worst_error() const { return std::bit_cast<float>(~worst_error_bits); }
  [[nodiscard]] double worst_relative_error() const {
    return std::bit_cast<float>(~worst_relative_error_bits);
  }
};

CompileRequest support_kernel_request(Backend backend);

/// Fills and checks buffers on the device. A check is queued, and finish() gives the findings of
/// all in the order queued.
class DeviceChecks {
 public:
  DeviceChecks(DeviceContext& context, DeviceQueue& queue,
               std::shared_ptr<DeviceKernel> support_kernel);

  /// Element i depends on `seed` and i alone. Integers take any width up to the type's.
  void fill_random(MemoryHandle memory, ScalarType type, std::uint64_t count, std::uint64_t seed,
                   const Value& low, const Value& high);
  void fill_normal(MemoryHandle memory, ScalarType type, std::uint64_t count, std::uint64_t seed);
  /// Moves each float by a few units in its last place. A second call moves it back.
  void flip_low_bits(MemoryHandle memory, ScalarType type, std::uint64_t count);
  /// Shared memory keeps what the last kernel left, so the next finds this where it has not
  /// written. Nothing promises that, but GPUs and PoCL behave so.
  void fill_shared_memory(std::uint8_t byte);
  void write_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word);

  /// A fault's index counts from the start of the zone before into the zone after.
  void check_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word);
  void compare(MemoryHandle got, const Elements& got_elements, MemoryHandle expected,
               const Elements& expected_elements, ScalarType type, const Tolerance& tolerance,
               const ComparisonRules& rules);
  void compare_bytes(MemoryHandle a, MemoryHandle b, std::size_t bytes);
  /// The sum comes back as soft_faults.
  void checksum(MemoryHandle memory, std::size_t bytes);

  std::vector<Findings> finish();
  /// The first byte that differs, or UINT32_MAX where none before that does. Nothing may be queued.
  std::uint32_t first_difference(MemoryHandle a, MemoryHandle b, std::size_t bytes);

 private:
  struct Job;
  void launch(Job job, MemoryHandle a, MemoryHandle b);
  void launch(Job job, MemoryHandle a, MemoryHandle b, std::uint64_t blocks,
              std::uint64_t shared_bytes);
  void queue_check(Job job, MemoryHandle a, MemoryHandle b);
  /// Waits for the queued checks, which frees their slots for more.
  void collect();

  const DeviceInfo& device_;
  DeviceQueue& queue_;
  std::shared_ptr<DeviceKernel> kernel_;
  std::uint64_t block_size_;
  const std::vector<Findings> blank_;
  std::unique_ptr<DeviceMemory> reports_;
  std::unique_ptr<DeviceMemory> started_blocks_;
  std::uint32_t queued_ = 0;
  std::vector<Findings> collected_;
};

}  // namespace warptune

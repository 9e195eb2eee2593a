#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cache/result.hpp"
#include "core/space/allocations.hpp"
#include "core/space/instance.hpp"
#include "tuner/measure/device_checks.hpp"
#include "tuner/measure/reduction.hpp"
#include "tuner/measure/variation.hpp"

namespace warptune {

/// What a buffer needs of its surroundings. They outlive it.
struct DeviceResources {
  const Instance& instance;
  DeviceContext& context;
  DeviceQueue& queue;
  DeviceChecks& checks;
  /// Without guard zones nothing can be checked, but a sanitizer sees where each buffer ends.
  bool has_guards = true;
};

struct Fault {
  Status status;
  std::string message;
  /// Nothing is amiss but that numbers differ, which a caller's comparison may allow.
  bool is_beyond_tolerance = false;
};

Fault changed_input(const std::string& name, const std::string& element = {});

class ArrayFile;
void upload_file(DeviceQueue& queue, MemoryHandle to, ArrayFile& from);

/// One allocation between two guard zones, with a copy of its first contents and of what
/// the reference left in it.
class GuardedBuffer {
 public:
  /// `row` is its place in a table of pointers, and `number` among all allocations.
  GuardedBuffer(const DeviceResources& resources, const BufferSpec& buffer, std::size_t row,
                std::size_t number);

  /// For a buffer in a shared allocation, before fit(). The first of them keeps the guard zones
  /// around all, and is given the allocation's size. `relocation` must outlive it.
  void place(MemoryHandle address, std::optional<std::size_t> guarded_bytes,
             const Relocation& relocation);
  /// Sizes the buffer for a configuration, and tells whether it moved. The zone after it follows
  /// the size.
  bool fit(const Bindings& bindings);
  /// Poisons an output, or gives it its first contents again. Leaves a sound input alone.
  void reset();
  /// Whether each launch needs a reset() first, because the kernel works in place.
  [[nodiscard]] bool works_in_place() const {
    return buffer_.is_output && original_ && resources_.instance.space().restores_buffers;
  }

  /// Takes the present contents, or the space's file, as what candidates must match.
  void keep_as_expected();
  void load_expected(const Bindings& bindings);

  void queue_checks();
  /// Takes this buffer's findings off the front of `findings`.
  std::optional<Fault> judge(std::span<const Findings>& findings);
  /// After judge(): whether the kernel left anything but poison among the compared elements.
  [[nodiscard]] bool was_written() const { return written_; }
  [[nodiscard]] bool is_compared() const { return expected_ != nullptr || reduction_; }

  // For the strict checks.
  /// Holds from the next reset() on, for the guard zones too. Poison::low follows Poison::high.
  void use_poison(Poison poison, bool for_reference);
  [[nodiscard]] Poison poison() const { return poison_; }
  /// For a reference that stands in for expected outputs with NaN among them.
  void let_nan_match() { nan_matches_ = true; }
  /// After judge(). `unwritten` is exact after the low poison, and after the usual one counts what
  /// equals the poison. The scale is left out.
  [[nodiscard]] OutputFacts facts() const;
  /// The root mean square of the expected values, or for partial results their largest total.
  [[nodiscard]] double scale() const;
  /// Allows for rounding on inputs that the space's tolerances were not chosen for.
  void widen_tolerance(double least_rtol, double scale_without_cancellation);
  /// Moves random floats by a few units in the last place, from the next reset() on, or back.
  void perturb();
  /// After judge() of the reference on perturbed inputs: excuses the share of elements that
  /// rounding decides. Gives a fault where that leaves nothing to check.
  std::optional<Fault> excuse_sensitive_elements();

  // For a caller's functions.
  /// Takes the rest of `file`, which has so many bytes. Partial results may be fewer than its own.
  void write_compared_elements(ArrayFile& file, std::size_t bytes);
  /// What the reference left or its file holds. Empty where neither is kept.
  [[nodiscard]] std::string read_expected() const;

  /// Over the copies, which no guard protects from a write that lands far away.
  void queue_checksums();

  [[nodiscard]] const MemoryHandle& handle() const { return handle_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// With addresses as its files have them.
  [[nodiscard]] std::string read() const;

 private:
  void grow(std::size_t bytes);
  void fill_original();
  void upload_contents(MemoryHandle to, ArrayFile& from);
  [[nodiscard]] bool has_zones() const { return !buffer_.allocation || guarded_bytes_; }
  /// The start of the zone before, and the bytes from its end to the zone after.
  [[nodiscard]] std::pair<MemoryHandle, std::size_t> zones() const;
  void settle_tolerance();
  void load_expected_totals();
  std::optional<Fault> judge_partials();
  [[nodiscard]] ComparisonRules comparison_rules() const;
  [[nodiscard]] std::uint32_t guard_word() const;
  [[nodiscard]] double expected_rms() const;
  void count_unwritten();
  [[nodiscard]] Fault describe_overrun(const Findings& found) const;
  [[nodiscard]] Fault describe_change() const;
  [[nodiscard]] Fault describe_mismatch(const Findings& found) const;
  [[nodiscard]] std::string element_text(MemoryHandle memory, std::uint64_t position,
                                         Poison poison) const;

  DeviceResources resources_;
  const BufferSpec& buffer_;
  std::size_t row_;
  std::string name_;
  ScalarType type_;
  std::uint32_t guard_word_;

  std::unique_ptr<DeviceMemory> whole_;
  std::unique_ptr<DeviceMemory> data_;
  MemoryHandle handle_ = 0;
  std::optional<std::size_t> guarded_bytes_;
  const Relocation* relocation_ = nullptr;
  bool is_made_ = false;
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

  /// Takes the place of `expected_` for partial results.
  std::optional<Reduction> reduction_;
  std::string expected_partials_;
  /// From keep_as_expected() until the next reset().
  bool holds_reference_ = false;

  Poison poison_ = Poison::usual;
  bool runs_reference_ = false;
  bool nan_matches_ = false;
  /// Of the last comparison.
  Findings found_;
  bool partials_differ_ = false;
  std::uint64_t unwritten_ = 0;
  /// The positions that kept the high poison, where the device's counts cannot tell.
  std::vector<std::uint64_t> kept_poison_;
  /// Mismatches that are allowed besides the space's fraction.
  double excused_ = 0;
  bool is_widened_ = false;
  mutable std::optional<double> scale_;
};

}  // namespace warptune

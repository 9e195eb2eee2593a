// A buffer's part in the strict checks.

#include <fmt/core.h>

#include <algorithm>

#include "tuner/measure/guarded_buffer.hpp"

namespace warptune {

void GuardedBuffer::use_poison(Poison poison, bool for_reference) {
  const std::uint32_t word = guard_word();
  poison_ = poison;
  runs_reference_ = for_reference;
  disturbed_ = disturbed_ || guard_word() != word;
}

// With the low poison the zones turn negative, which shows a read of them that fmin() had hidden.
std::uint32_t GuardedBuffer::guard_word() const {
  return poison_ == Poison::low ? guard_word_ ^ 0x80008000U : guard_word_;
}

// An element is unwritten only if it keeps both the high and the low poison. The device cannot
// follow one element through two runs, but the usual poison already settles floats and wide
// integers, and an exact output excuses nothing. That leaves short integers under a tolerance to
// the host.
void GuardedBuffer::count_unwritten() {
  const bool on_host =
      !original_ && !is_floating(type_) && size_of(type_) < 4 &&
      tolerance_.atol + tolerance_.rtol + tolerance_.mismatch_fraction + excused_ > 0;
  if (poison_ == Poison::usual || !on_host) {
    unwritten_ = found_.unwritten;
    return;
  }
  const std::size_t size = size_of(type_);
  const std::string bytes = read();
  const std::string poison(size, static_cast<char>(poison_byte(type_, poison_)));
  const auto is_poison = [&](std::uint64_t position) {
    return bytes.compare(position * size, size, poison) == 0;
  };
  if (poison_ == Poison::low) {
    unwritten_ = std::ranges::count_if(kept_poison_, is_poison);
    return;
  }
  kept_poison_.clear();
  for (std::uint64_t i = 0, count = volume(elements_.shape); i < count; ++i) {
    if (const std::uint64_t position = elements_.position(i); is_poison(position))
      kept_poison_.push_back(position);
  }
}

OutputFacts GuardedBuffer::facts() const {
  if (reduction_) return {.elements = buffer_.lanes, .infinite = reduction_->infinite_totals()};
  if (!expected_) return {};
  return {volume(expected_elements_.shape), unwritten_, found_.infinite, found_.not_a_number};
}

double GuardedBuffer::scale() const {
  if (!is_floating(type_) || !is_compared()) return 0;
  if (!scale_) scale_ = reduction_ ? reduction_->scale() : expected_rms();
  return *scale_;
}

// The space's tolerances hold on the tuned inputs, perhaps narrowly. On others a right sum may
// cancel to near zero, while its rounding error stays that of its terms. Without negative inputs
// the terms add up, so the tuned output tells their size.
void GuardedBuffer::widen_tolerance(double least_rtol, double scale_without_cancellation) {
  if (!is_compared()) return;
  is_widened_ = true;
  tolerance_.mismatch_fraction *= 2;
  if (!is_floating(type_)) return;
  const double rtol = std::max(2 * buffer_.tolerance->rtol, least_rtol);
  const double atol = rtol * scale() + std::max(buffer_.tolerance->rtol, least_rtol / 8) *
                                           scale_without_cancellation;
  if (reduction_) return reduction_->widen_tolerance(least_rtol, atol);
  tolerance_.rtol = rtol;
  tolerance_.atol = 2 * tolerance_.atol + atol;
}

void GuardedBuffer::perturb() {
  const bool is_random = std::holds_alternative<RandomFill>(buffer_.fill) ||
                         std::holds_alternative<NormalFill>(buffer_.fill);
  // A unit in the last place of a shorter float is far more than the rounding of a sum of them.
  if (!is_random || !is_floating(type_) || size_of(part_of(type_)) < 4) return;
  resources_.checks.flip_low_bits(original_->handle(), type_, capacity_ / size_of(type_));
  disturbed_ = true;
}

// An element that moves when the inputs' last bits do, such as a quotient by a sum near zero or the
// sign of one, also moves with the order of the additions.
std::optional<Fault> GuardedBuffer::excuse_sensitive_elements() {
  const std::uint64_t elements = facts().elements;
  const std::uint64_t moved = reduction_ ? (partials_differ_ ? elements : 0)
                                         : std::uint64_t{found_.soft_faults} + found_.hard_faults;
  if (8 * moved <= elements) {
    excused_ = 4 * static_cast<double>(moved);
    return std::nullopt;
  }
  // Integers that all move are made from the inputs' bits, as sort keys are, and stay exact.
  if (!is_floating(type_)) return std::nullopt;
  return Fault{Status::wrong_result,
               fmt::format("rounding the inputs otherwise changes {} beyond the tolerance",
                           describe_share(moved, elements, name_))};
}

}  // namespace warptune

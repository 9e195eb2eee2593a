// What a buffer says of the faults that it finds.

#include "tuner/measure/fault_messages.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/support/text.hpp"
#include "tuner/measure/guarded_buffer.hpp"

namespace warptune {
namespace {

// To two digits and upwards, so that the bound holds once it is copied into the space.
std::string bound_above(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return fmt::format("{:.1e}", (std::floor(value / unit * 1.0001) + 1) * unit);
}

}  // namespace

std::string describe_worst_error(double error, double relative_error, double rms) {
  if (!std::isnormal(error)) return {};
  // An error as large as the values is no rounding, and a tolerance for it would let zeros pass.
  const bool is_relatively_small = relative_error > 0 && relative_error < 0.5;
  const bool is_large = rms > 0 ? error >= rms / 2 : std::isfinite(relative_error);
  if (!is_relatively_small && is_large) return fmt::format(". The worst error is {:.3g}", error);
  std::vector<std::string> enough{fmt::format("'atol: {}'", bound_above(error))};
  if (is_relatively_small) enough.push_back(fmt::format("'rtol: {}'", bound_above(relative_error)));
  if (error < rms / 2) enough.push_back(fmt::format("'rms_tol: {}'", bound_above(error / rms)));
  return fmt::format(". The worst error is {:.3g}. If that is only rounding, {} would pass", error,
                     join(enough, " or "));
}

Fault changed_input(const std::string& name, const std::string& element) {
  return {Status::wrong_result,
          fmt::format("it changed the input '{}'{}. If it may, say 'access: read_write'", name,
                      element.empty() ? "" : ", first at " + element)};
}

Fault GuardedBuffer::describe_change() const {
  const std::uint32_t byte =
      resources_.checks.first_difference(handle_, original_->handle(), bytes_);
  if (byte == UINT32_MAX) return changed_input(name_);
  return changed_input(name_, element_name(name_, byte / size_of(type_), buffer_.lanes));
}

Fault GuardedBuffer::describe_overrun(const Findings& found) const {
  const std::size_t size = size_of(type_) * buffer_.lanes;
  const bool before = found.first_fault < guard_bytes;
  if (buffer_.allocation) {
    return {Status::out_of_bounds, fmt::format("it wrote {} the allocation that starts with '{}'",
                                               before ? "before" : "past the end of", name_)};
  }
  const auto element =
      before ? -static_cast<std::int64_t>((guard_bytes - found.first_fault + size - 1) / size)
             : static_cast<std::int64_t>((bytes_ + found.first_fault - guard_bytes) / size);
  return {Status::out_of_bounds,
          fmt::format("it wrote {} '{}', which has {} elements, from element {} on",
                      before ? "before the start of" : "past the end of", name_, bytes_ / size,
                      element)};
}

Fault GuardedBuffer::describe_mismatch(const Findings& found) const {
  std::string message = fmt::format("{} of {} elements of '{}' are wrong",
                                    std::uint64_t{found.soft_faults} + found.hard_faults,
                                    volume(elements_.shape), name_);
  if (found.first_fault != UINT32_MAX) {
    const std::uint64_t position = elements_.position(found.first_fault);
    message += fmt::format(
        "; {} is {}, and the reference's is {}", element_name(name_, position, buffer_.lanes),
        element_text(handle_, position, poison_),
        element_text(expected_->handle(), expected_elements_.position(found.first_fault),
                     Poison::usual));
  }
  // A strict check widens the space's tolerances, so what it finds is no matter of rounding.
  if (found.hard_faults == 0 && poison_ == Poison::usual && !is_widened_ &&
      (is_floating(type_) || found.worst_error() <= 2))
    message += describe_worst_error(found.worst_error(), found.worst_relative_error(), scale());
  return {Status::wrong_result, message};
}

std::string GuardedBuffer::element_text(MemoryHandle memory, std::uint64_t position,
                                        Poison poison) const {
  const std::string bytes =
      download(resources_.queue, {memory, position * size_of(type_)}, size_of(type_));
  const std::string unwritten(bytes.size(), static_cast<char>(poison_byte(type_, poison)));
  if (bytes == unwritten && bytes[0] != 0 && !original_) return "unwritten";
  return number_text(decode(bytes.data(), type_), type_);
}

}  // namespace warptune

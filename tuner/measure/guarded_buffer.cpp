#include "tuner/measure/guarded_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/space/argument_values.hpp"
#include "tuner/formats/array_file.hpp"
#include "tuner/measure/buffer_plan.hpp"

namespace warptune {
namespace {

const Findings& take(std::span<const Findings>& findings) {
  const Findings& first = findings.front();
  findings = findings.subspan(1);
  return first;
}

void upload(DeviceQueue& queue, Address to, std::string_view bytes) {
  queue.write(to, bytes.data(), bytes.size());
  queue.synchronize();
}

void upload(DeviceQueue& queue, MemoryHandle to, ArrayFile& from, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const std::string_view piece = from.next_piece().substr(0, bytes - done);
    upload(queue, {to, done}, piece);
    done += piece.size();
  }
}

}  // namespace

GuardedBuffer::GuardedBuffer(const Rig& rig, std::size_t argument)
    : rig_(rig),
      argument_(argument),
      spec_(rig.instance.space().arguments[argument]),
      buffer_(*spec_.buffer),
      type_(*spec_.type),
      guard_word_(guard_word_for(argument)) {}

void GuardedBuffer::fit(const Bindings& bindings) {
  const std::size_t bytes = argument_bytes(spec_, bindings);
  elements_ = compared_elements(spec_, bindings);
  if (!whole_ || bytes > capacity_) grow(bytes);
  disturbed_ = disturbed_ || bytes != bytes_;
  bytes_ = bytes;
}

void GuardedBuffer::grow(std::size_t bytes) {
  rig_.queue.synchronize();
  data_.reset();
  whole_.reset();
  original_.reset();
  whole_ = rig_.context.allocate(bytes + 2 * guard_bytes);
  data_ = whole_->tail(guard_bytes);
  handle_ = data_->handle();
  capacity_ = bytes;
  disturbed_ = true;
  if (std::holds_alternative<PoisonFill>(buffer_.fill)) return;
  original_ = rig_.context.allocate(bytes);
  fill_original();
}

// Element i never depends on the size, so configurations of different sizes see the same input.
void GuardedBuffer::fill_original() {
  const MemoryHandle memory = original_->handle();
  const std::uint64_t count = capacity_ / size_of(type_);
  if (const auto* random = std::get_if<RandomFill>(&buffer_.fill)) {
    const auto [low, high] = random_bounds(*random, type_, rig_.instance.base());
    return rig_.checks.fill_random(memory, type_, count, argument_ + 1, low, high);
  }
  if (std::holds_alternative<NormalFill>(buffer_.fill)) {
    return rig_.checks.fill_normal(memory, type_, count, argument_ + 1);
  }
  if (const auto* file = std::get_if<DataFile>(&buffer_.fill)) {
    ArrayFile array(*file, type_);
    if (array.bytes() < capacity_) file->where.fail("the file has fewer elements than the buffer");
    return upload(rig_.queue, memory, array, capacity_);
  }
  const auto& computed = std::get<ComputedFill>(buffer_.fill);
  const bool varies = std::ranges::count(computed.element.names_used(),
                                         rig_.instance.space().index_slot(), &ScopeName::slot) > 0;
  const std::string first = computed_elements(rig_.instance, computed, type_, 0,
                                              varies ? count : std::min<std::uint64_t>(count, 1));
  upload(rig_.queue, {memory, 0}, first);
  for (std::size_t done = first.size(); done < capacity_; done *= 2) {
    rig_.queue.copy({memory, done}, {memory, 0}, std::min(done, capacity_ - done));
  }
}

void GuardedBuffer::reset() {
  if (disturbed_) rig_.checks.write_guards(whole_->handle(), bytes_, guard_word_);
  if (!original_) {
    rig_.queue.fill({handle_, 0}, poison_byte(type_), bytes_);
  } else if (disturbed_ || buffer_.is_output) {
    rig_.queue.copy({handle_, 0}, {original_->handle(), 0}, bytes_);
  }
  disturbed_ = false;
}

void GuardedBuffer::keep_as_expected() {
  if (!buffer_.tolerance) return;
  expected_ = rig_.context.allocate(bytes_);
  expected_bytes_ = bytes_;
  expected_elements_ = elements_;
  rig_.queue.copy({expected_->handle(), 0}, {handle_, 0}, bytes_);
  settle_tolerance();
}

// A sample is enough for a scale: up to 64 stretches, spread over the buffer.
void GuardedBuffer::settle_tolerance() {
  tolerance_ = *buffer_.tolerance;
  if (tolerance_.rms_tol == 0) return;
  const std::size_t size = size_of(type_);
  const std::size_t stretch = 4096 * size;
  const std::size_t step = std::max(stretch, expected_bytes_ / size / 64 * size);
  double squares = 0;
  double count = 0;
  for (std::size_t offset = 0; offset < expected_bytes_; offset += step) {
    std::string bytes(std::min(stretch, expected_bytes_ - offset), '\0');
    rig_.queue.read(bytes.data(), {expected_->handle(), offset}, bytes.size());
    rig_.queue.synchronize();
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      const double square = std::pow(decode(&bytes[at], type_).real(), 2);
      if (!std::isfinite(square)) continue;
      squares += square;
      ++count;
    }
  }
  if (count > 0) tolerance_.atol += tolerance_.rms_tol * std::sqrt(squares / count);
}

void GuardedBuffer::load_expected() {
  if (!buffer_.expected && !buffer_.expected_values) return;
  // The file holds the compared elements alone, in order.
  const Dim3& shape = elements_.shape;
  expected_elements_ = {shape, {shape[1] * shape[2], shape[2], 1}, 0};
  expected_bytes_ = volume(shape) * size_of(type_);
  expected_ = rig_.context.allocate(expected_bytes_);
  if (buffer_.expected) {
    ArrayFile array(*buffer_.expected, type_);
    if (array.bytes() != expected_bytes_)
      buffer_.expected->where.fail("the file has changed in size");
    upload(rig_.queue, expected_->handle(), array, expected_bytes_);
  } else {
    upload(rig_.queue, {expected_->handle(), 0},
           computed_elements(rig_.instance, *buffer_.expected_values, type_, 0, volume(shape)));
  }
  settle_tolerance();
}

void GuardedBuffer::queue_checks() {
  rig_.checks.check_guards(whole_->handle(), bytes_, guard_word_);
  if (!buffer_.is_output) {
    rig_.checks.compare_bytes(handle_, original_->handle(), bytes_);
  } else if (expected_) {
    const bool poisoned = !original_ && !buffer_.expected && !buffer_.expected_values;
    rig_.checks.compare(handle_, elements_, expected_->handle(), expected_elements_, type_,
                        tolerance_, poisoned);
  }
}

std::optional<Fault> GuardedBuffer::judge(std::span<const Findings>& findings) {
  const Findings guards = take(findings);
  const Findings contents = !buffer_.is_output || expected_ ? take(findings) : Findings{};
  written_ = expected_ && (contents.any_written != 0 || original_);
  disturbed_ = guards.soft_faults > 0 || (!buffer_.is_output && contents.soft_faults > 0);

  if (guards.soft_faults > 0) return describe_overrun(guards);
  if (disturbed_) {
    return Fault{
        Status::wrong_result,
        fmt::format("it changed the input '{}'. If it may, say 'access: read_write'", spec_.name)};
  }
  if (!expected_) return std::nullopt;
  const double allowed =
      buffer_.tolerance->mismatch_fraction * static_cast<double>(volume(elements_.shape));
  if (contents.hard_faults == 0 && contents.soft_faults <= allowed) return std::nullopt;
  return describe_mismatch(contents);
}

Fault GuardedBuffer::describe_overrun(const Findings& found) const {
  const std::size_t size = size_of(type_);
  const bool before = found.first_fault < guard_bytes;
  const auto element =
      before ? -static_cast<std::int64_t>((guard_bytes - found.first_fault + size - 1) / size)
             : static_cast<std::int64_t>((bytes_ + found.first_fault - guard_bytes) / size);
  return {Status::out_of_bounds,
          fmt::format("it wrote {} '{}', which has {} elements, from element {} on",
                      before ? "before the start of" : "past the end of", spec_.name, bytes_ / size,
                      element)};
}

Fault GuardedBuffer::describe_mismatch(const Findings& found) const {
  std::string message = fmt::format("{} of {} elements of '{}' are wrong",
                                    std::uint64_t{found.soft_faults} + found.hard_faults,
                                    volume(elements_.shape), spec_.name);
  if (found.first_fault != UINT32_MAX) {
    const std::uint64_t position = elements_.position(found.first_fault);
    message += fmt::format(
        "; {}[{}] is {}, and the reference's is {}", spec_.name, position,
        element_text(handle_, position),
        element_text(expected_->handle(), expected_elements_.position(found.first_fault)));
  }
  return {Status::wrong_result, message};
}

std::string GuardedBuffer::element_text(MemoryHandle memory, std::uint64_t position) const {
  std::string bytes(size_of(type_), '\0');
  rig_.queue.read(bytes.data(), {memory, position * bytes.size()}, bytes.size());
  rig_.queue.synchronize();
  const bool poison = bytes == std::string(bytes.size(), static_cast<char>(poison_byte(type_)));
  if (poison && !original_) return "unwritten";
  const Value value = decode(bytes.data(), type_);
  if (!is_floating(type_) || type_ == ScalarType::float64) return value.str();
  return fmt::format("{}", static_cast<float>(value.real()));
}

void GuardedBuffer::queue_checksums() {
  if (original_) rig_.checks.checksum(original_->handle(), capacity_);
  if (expected_) rig_.checks.checksum(expected_->handle(), expected_bytes_);
}

}  // namespace warptune

#include "tuner/measure/guarded_buffer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/space/argument_values.hpp"
#include "tuner/base/buffer_plan.hpp"
#include "tuner/measure/array_file.hpp"

namespace warptune {
namespace {

const Findings& take(std::span<const Findings>& findings) {
  const Findings& first = findings.front();
  findings = findings.subspan(1);
  return first;
}

// The usual types bypass decode(), which is slow enough to double the time of a strict check.
double squared_magnitude(const char* element, ScalarType type) {
  const auto squared = [&]<typename Real>(Real number) {
    std::memcpy(&number, element, sizeof number);
    return static_cast<double>(number) * static_cast<double>(number);
  };
  if (type == ScalarType::float32) return squared(float{});
  if (type == ScalarType::float64) return squared(double{});
  return static_cast<double>(std::norm(widen(decode(element, type))));
}

}  // namespace

void upload_file(DeviceQueue& queue, MemoryHandle to, ArrayFile& from) {
  std::size_t done = 0;
  for (std::string_view piece; !(piece = from.next_piece()).empty(); done += piece.size()) {
    upload(queue, {to, done}, piece);
  }
}

GuardedBuffer::GuardedBuffer(const DeviceResources& resources, const BufferSpec& buffer,
                             std::size_t row, std::size_t number)
    : resources_(resources),
      buffer_(buffer),
      row_(row),
      name_(buffer.pointers ? element_name(buffer.name, row, 1) : buffer.name),
      type_(buffer.type),
      guard_word_(guard_word_for(number)) {}

void GuardedBuffer::place(MemoryHandle address, std::optional<std::size_t> guarded_bytes,
                          const Relocation& relocation) {
  handle_ = address;
  guarded_bytes_ = guarded_bytes;
  if (buffer_.is_relocated) relocation_ = &relocation;
}

std::pair<MemoryHandle, std::size_t> GuardedBuffer::zones() const {
  if (guarded_bytes_) return {handle_ - guard_bytes, *guarded_bytes_};
  return {whole_->handle(), bytes_};
}

std::string GuardedBuffer::read() const {
  std::string bytes = download(resources_.queue, {handle_}, bytes_);
  if (relocation_ != nullptr) relocation_->inverse().apply(bytes);
  return bytes;
}

void GuardedBuffer::upload_contents(MemoryHandle to, ArrayFile& from) {
  if (relocation_ == nullptr) return upload_file(resources_.queue, to, from);
  std::size_t done = 0;
  for (std::string piece; !(piece = from.next_piece()).empty(); done += piece.size()) {
    relocation_->apply(piece);
    upload(resources_.queue, {to, done}, piece);
  }
}

bool GuardedBuffer::fit(const Bindings& bindings) {
  const std::size_t bytes = buffer_bytes(buffer_, bindings);
  elements_ = compared_elements(buffer_, bindings);
  const bool moves = !is_made_ || bytes > capacity_;
  if (moves) grow(bytes);
  disturbed_ = disturbed_ || bytes != bytes_;
  bytes_ = bytes;
  return moves;
}

void GuardedBuffer::grow(std::size_t bytes) {
  resources_.queue.synchronize();
  data_.reset();
  whole_.reset();
  original_.reset();
  is_made_ = false;
  if (!buffer_.allocation) {
    whole_ = resources_.context.allocate(bytes + (resources_.has_guards ? 2 * guard_bytes : 0));
    if (resources_.has_guards) data_ = whole_->tail(guard_bytes);
    handle_ = (data_ ? data_ : whole_)->handle();
  }
  is_made_ = true;
  capacity_ = bytes;
  disturbed_ = true;
  if (std::holds_alternative<PoisonFill>(buffer_.fill)) return;
  original_ = resources_.context.allocate(bytes);
  fill_original();
}

// Element i never depends on the size, so configurations of different sizes see the same input.
void GuardedBuffer::fill_original() {
  const MemoryHandle memory = original_->handle();
  const std::uint64_t count = capacity_ / size_of(type_);
  const std::uint64_t seed = buffer_.seed + (std::uint64_t{row_} << 40);
  if (const auto* random = std::get_if<RandomFill>(&buffer_.fill)) {
    const auto [low, high] = random_bounds(*random, type_, resources_.instance.base());
    return resources_.checks.fill_random(memory, type_, count, seed, low, high);
  }
  if (std::holds_alternative<NormalFill>(buffer_.fill)) {
    return resources_.checks.fill_normal(memory, type_, count, seed);
  }
  if (const auto* file = std::get_if<DataFile>(&buffer_.fill)) {
    ArrayFile array(*file, type_);
    array.narrow_to(row_ * capacity_, capacity_);
    return upload_contents(memory, array);
  }
  const auto& computed = std::get<ComputedFill>(buffer_.fill);
  const bool varies =
      std::ranges::count(computed.element.names_used(), resources_.instance.space().index_slot(),
                         &ScopeName::slot) > 0;
  const std::string first =
      computed_elements(resources_.instance, computed, type_, row_ * count,
                        row_ * count + (varies ? count : std::min<std::uint64_t>(count, 1)));
  upload(resources_.queue, {memory, 0}, first);
  for (std::size_t done = first.size(); done < capacity_; done *= 2) {
    resources_.queue.copy({memory, done}, {memory, 0}, std::min(done, capacity_ - done));
  }
}

void GuardedBuffer::reset() {
  if (disturbed_ && resources_.has_guards && has_zones())
    resources_.checks.write_guards(zones().first, zones().second, guard_word());
  if (!original_) {
    resources_.queue.fill({handle_, 0}, poison_byte(type_, poison_), bytes_);
  } else if (disturbed_ || buffer_.is_output) {
    resources_.queue.copy({handle_, 0}, {original_->handle(), 0}, bytes_);
  }
  disturbed_ = false;
  holds_reference_ = runs_reference_;
}

void GuardedBuffer::keep_as_expected() {
  if (!buffer_.tolerance) return;
  holds_reference_ = true;
  if (buffer_.reduce) {
    expected_partials_ = read();
    return reduction_.emplace(buffer_, name_).expect_partials(expected_partials_, elements_);
  }
  expected_ = resources_.context.allocate(bytes_);
  expected_bytes_ = bytes_;
  expected_elements_ = elements_;
  resources_.queue.copy({expected_->handle(), 0}, {handle_, 0}, bytes_);
  settle_tolerance();
}

void GuardedBuffer::settle_tolerance() {
  tolerance_ = *buffer_.tolerance;
  if (tolerance_.rms_tol != 0) tolerance_.atol += tolerance_.rms_tol * expected_rms();
}

// A sample is enough for a scale: up to 64 stretches, spread over the buffer.
double GuardedBuffer::expected_rms() const {
  const std::size_t size = size_of(type_);
  const std::size_t stretch = 4096 * size;
  const std::size_t step = std::max(stretch, expected_bytes_ / size / 64 * size);
  double squares = 0;
  double count = 0;
  for (std::size_t offset = 0; offset < expected_bytes_; offset += step) {
    const std::string bytes = download(resources_.queue, {expected_->handle(), offset},
                                       std::min(stretch, expected_bytes_ - offset));
    for (std::size_t at = 0; at < bytes.size(); at += size) {
      const double square = squared_magnitude(&bytes[at], type_);
      if (!std::isfinite(square)) continue;
      squares += square;
      ++count;
    }
  }
  return count > 0 ? std::sqrt(squares / count) : 0;
}

void GuardedBuffer::load_expected(const Bindings& bindings) {
  if (!buffer_.expected && !buffer_.expected_values) return;
  if (buffer_.reduce) return load_expected_totals();
  // The file holds the compared elements alone, in order.
  const Dim3 shape = compared_shape(buffer_, bindings);
  expected_elements_ = {shape, {shape[1] * shape[2], shape[2], 1}, 0};
  expected_bytes_ = volume(shape) * size_of(type_);
  expected_ = resources_.context.allocate(expected_bytes_);
  if (buffer_.expected) {
    ArrayFile array(*buffer_.expected, type_);
    if (array.bytes() != expected_bytes_ * allocation_count(buffer_, bindings))
      buffer_.expected->where.fail("the file has changed in size");
    array.narrow_to(row_ * expected_bytes_, expected_bytes_);
    upload_contents(expected_->handle(), array);
  } else {
    upload(resources_.queue, {expected_->handle(), 0},
           computed_elements(resources_.instance, *buffer_.expected_values, type_,
                             row_ * volume(shape), (row_ + 1) * volume(shape)));
  }
  settle_tolerance();
  resources_.checks.compare(expected_->handle(), expected_elements_, expected_->handle(),
                            expected_elements_, type_, tolerance_, comparison_rules());
  found_ = resources_.checks.finish().at(0);
}

// A file may hold the totals, or any number of partial results.
void GuardedBuffer::load_expected_totals() {
  reduction_.emplace(buffer_, name_);
  if (!buffer_.expected)
    return reduction_->expect_totals(expected_totals(resources_.instance, buffer_, row_));
  ArrayFile array(*buffer_.expected, type_);
  const std::uint64_t share = array.bytes() / allocation_count(buffer_, resources_.instance.base());
  array.narrow_to(row_ * share, share);
  const std::string& bytes = expected_partials_ = array.read_rest();
  reduction_->expect_partials(bytes, {.shape = {1, 1, bytes.size() / size_of(type_)}});
}

ComparisonRules GuardedBuffer::comparison_rules() const {
  const bool is_stated = buffer_.expected || buffer_.expected_values;
  return {.poison = poison_,
          .poison_is_rare = !original_ && poison_ == Poison::usual && size_of(type_) >= 4,
          .reference_ran_on_poison = !original_ && !is_stated,
          .nan_matches = is_stated || nan_matches_};
}

void GuardedBuffer::queue_checks() {
  if (has_zones()) resources_.checks.check_guards(zones().first, zones().second, guard_word());
  if (!buffer_.is_output) {
    resources_.checks.compare_bytes(handle_, original_->handle(), bytes_);
  } else if (expected_) {
    resources_.checks.compare(handle_, elements_, expected_->handle(), expected_elements_, type_,
                              tolerance_, comparison_rules());
  }
}

std::optional<Fault> GuardedBuffer::judge(std::span<const Findings>& findings) {
  const Findings guards = has_zones() ? take(findings) : Findings{};
  const Findings contents = !buffer_.is_output || expected_ ? take(findings) : Findings{};
  written_ = expected_ && (contents.any_written != 0 || original_);
  disturbed_ = guards.soft_faults > 0 || (!buffer_.is_output && contents.soft_faults > 0);

  if (guards.soft_faults > 0) return describe_overrun(guards);
  if (disturbed_) return describe_change();
  if (reduction_) return judge_partials();
  if (!expected_) return std::nullopt;
  found_ = contents;
  count_unwritten();
  const double allowed =
      excused_ + tolerance_.mismatch_fraction * static_cast<double>(volume(elements_.shape));
  if (contents.hard_faults == 0 && contents.soft_faults <= allowed) return std::nullopt;
  Fault fault = describe_mismatch(contents);
  fault.is_beyond_tolerance = contents.hard_faults == 0;
  return fault;
}

std::optional<Fault> GuardedBuffer::judge_partials() {
  const bool may_leave_gaps =
      holds_reference_ && resources_.instance.space().reference != Reference::default_config;
  const auto mistake = reduction_->judge(read(), elements_, may_leave_gaps, poison_);
  partials_differ_ = mistake.has_value();
  written_ = reduction_->was_written();
  if (!mistake) return std::nullopt;
  return Fault{Status::wrong_result, *mistake, reduction_->has_all_partials()};
}

void GuardedBuffer::queue_checksums() {
  if (original_) resources_.checks.checksum(original_->handle(), capacity_);
  if (expected_) resources_.checks.checksum(expected_->handle(), expected_bytes_);
}

}  // namespace warptune

#include "tuner/measure/device_checks.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/program/translate.hpp"
#include "embedded/support_kernel.hpp"

namespace warptune {
namespace {

constexpr std::size_t report_slots = 64;
constexpr std::uint32_t vector_bytes = 16;
constexpr std::uint32_t vectors_per_thread = 4;

/// Mirrors Screen in support_kernel/job.h. As it stands, it passes equal words and nothing else.
struct Screen {
  std::uint32_t special = 0;
  std::uint32_t special_mask = 0;
  std::uint32_t lowest_bits = 0;
  std::uint32_t highest_bits = 0;
  std::uint32_t poison = 0;
  float rtol = 0;
  float atol = 0;
  std::uint32_t padding = 0;
};

// NaN, infinity and the usual poison have all of these bits set. For a double they are those of
// its upper word, which now and then also sends an ordinary number on to the full comparison.
std::uint32_t exponent_bits(ScalarType part) {
  switch (part) {
    case ScalarType::float64: return 0x7FF00000;
    case ScalarType::float32: return 0x7F800000;
    case ScalarType::bfloat16: return 0x7F807F80;
    case ScalarType::float16: return 0x7C007C00;
    default: return 0x7C7C7C7C;
  }
}

Screen screen_for(ScalarType type, const Tolerance& tolerance, Poison poison) {
  constexpr std::uint32_t each_byte = 0x01010101;
  constexpr double rounding_margin = 0.999;
  const ScalarType part = part_of(type);
  const std::size_t lane_bits = 8 * std::min<std::size_t>(size_of(part), 4);
  Screen screen{.special = poison_byte(type) * each_byte,
                .special_mask = is_floating(type) ? exponent_bits(part) : UINT32_MAX,
                .lowest_bits = UINT32_MAX / (UINT32_MAX >> (32 - lane_bits)),
                .poison = poison_byte(type, poison) * each_byte};
  screen.highest_bits = screen.lowest_bits << (lane_bits - 1);
  if (type == ScalarType::float32) {
    screen.rtol = static_cast<float>(rounding_margin * tolerance.rtol);
    screen.atol = static_cast<float>(rounding_margin * tolerance.atol);
  }
  return screen;
}

// An OpenCL handle is no address, and its buffer is always aligned.
bool are_aligned(const DeviceInfo& device, MemoryHandle a, MemoryHandle b) {
  return !device.traits().has_addresses || (a | b) % vector_bytes == 0;
}

bool is_dense(const Elements& elements) {
  std::uint64_t stride = 1;
  for (const int axis : {2, 1, 0}) {
    if (elements.shape[axis] > 1 && elements.strides[axis] != stride) return false;
    stride *= elements.shape[axis];
  }
  return elements.offset == 0;
}

}  // namespace

/// Mirrors Job in support_kernel/job.h.
struct DeviceChecks::Job {
  enum class Operation : std::uint32_t {
    fill_random,
    compare,
    compare_bytes,
    write_guards,
    check_guards,
    checksum,
    fill_normal,
    flip_low_bits,
    fill_shared
  };

  Job(Operation what, std::uint64_t elements, std::size_t element_size)
      : count(elements), operation(what), size(static_cast<std::uint32_t>(element_size)) {}

  /// A buffer in a shared allocation is only as aligned as its elements.
  static Job over_bytes(Operation what, std::size_t bytes, MemoryHandle start) {
    const std::size_t width = std::size_t{1} << std::min(std::countr_zero(bytes | start), 3);
    return {what, bytes / width, width};
  }
  static Job over_parts(Operation what, std::uint64_t elements, ScalarType type) {
    const ScalarType part = part_of(type);
    Job job(what, part == type ? elements : 2 * elements, size_of(part));
    job.type = static_cast<std::uint32_t>(part);
    return job;
  }
  static Job over_guards(Operation what, std::size_t data_bytes, std::uint32_t word) {
    Job job(what, 2 * guard_bytes, 1);
    job.offset_a = guard_bytes + data_bytes;
    job.pattern = word;
    return job;
  }
  void set_numbers(double first, double second) {
    wide = {std::bit_cast<std::uint64_t>(first), std::bit_cast<std::uint64_t>(second)};
    narrow = {static_cast<float>(first), static_cast<float>(second)};
  }

  /// For elements that lie side by side, in buffers that are aligned for vector loads.
  void use_screen(const Screen& wanted, std::size_t element_size) {
    screen = wanted;
    per_vector = vector_bytes / static_cast<std::uint32_t>(element_size);
    per_thread = per_vector * vectors_per_thread;
  }

  std::uint64_t count;
  Dim3 shape{};
  Dim3 strides_a{};
  Dim3 strides_b{};
  std::uint64_t offset_a = 0;
  std::uint64_t offset_b = 0;
  std::uint64_t pattern = 0;
  std::uint64_t reference_poison = 0;
  std::array<std::uint64_t, 2> wide{};
  std::array<float, 2> narrow{};
  Operation operation;
  std::uint32_t type = 0;
  std::uint32_t size;
  std::uint32_t slot = 0;
  std::uint32_t rules = 0;
  std::uint32_t per_thread = 16;
  std::uint32_t is_complex = 0;
  std::uint32_t per_vector = 0;
  Screen screen{};
};

CompileRequest support_kernel_request(Backend backend) {
  const SourceSet sources("support_kernel.h", std::string(embedded::support_kernel));
  const Macros macros{{"VECTORS_PER_THREAD", std::to_string(vectors_per_thread)}};
  CompileRequest request = assemble(sources, macros, backend);
  request.function = "warptune_support";
  return request;
}

DeviceChecks::DeviceChecks(DeviceContext& context, DeviceQueue& queue,
                           std::shared_ptr<DeviceKernel> support_kernel)
    : device_(context.info()),
      queue_(queue),
      kernel_(std::move(support_kernel)),
      block_size_(std::min<std::uint64_t>(256, context.info().max_threads_per_block)),
      blank_(report_slots),
      reports_(context.allocate(blank_.size() * sizeof(Findings))),
      started_blocks_(context.allocate(sizeof(std::uint32_t))) {}

void DeviceChecks::launch(Job job, MemoryHandle a, MemoryHandle b) {
  if (job.count == 0) return;
  const std::uint64_t per_block = block_size_ * job.per_thread;
  launch(job, a, b, (job.count + per_block - 1) / per_block, 0);
}

void DeviceChecks::launch(Job job, MemoryHandle a, MemoryHandle b, std::uint64_t blocks,
                          std::uint64_t shared_bytes) {
  LaunchShape shape;
  shape.block[0] = block_size_;
  shape.grid[0] = blocks;
  shape.shared_bytes = shared_bytes;
  shape.states_shared_bytes = true;
  const MemoryHandle reports = reports_->handle();
  kernel_->launch(queue_, shape, std::array{raw(a), raw(b), raw(reports), raw(job)});
}

void DeviceChecks::queue_check(Job job, MemoryHandle a, MemoryHandle b) {
  if (queued_ == blank_.size()) collect();
  if (queued_ == 0) {
    queue_.write({reports_->handle(), 0}, blank_.data(), blank_.size() * sizeof(Findings));
  }
  job.slot = queued_++;
  launch(job, a, b);
}

void DeviceChecks::collect() {
  std::vector<Findings> found = std::exchange(collected_, {});
  const std::size_t count = std::exchange(queued_, 0);
  found.resize(found.size() + count);
  if (count > 0) {
    queue_.read(&found[found.size() - count], {reports_->handle(), 0}, count * sizeof(Findings));
  }
  queue_.synchronize();
  collected_ = std::move(found);
}

std::vector<Findings> DeviceChecks::finish() {
  collect();
  return std::exchange(collected_, {});
}

void DeviceChecks::fill_random(MemoryHandle memory, ScalarType type, std::uint64_t count,
                               std::uint64_t seed, const Value& low, const Value& high) {
  Job job = Job::over_parts(Job::Operation::fill_random, count, type);
  job.pattern = seed;
  if (is_floating(type)) {
    job.set_numbers(low.real(), high.real());
  } else {
    job.wide = {static_cast<std::uint64_t>(low.integer()),
                static_cast<std::uint64_t>(high.integer() - low.integer())};
  }
  launch(job, memory, memory);
}

void DeviceChecks::fill_normal(MemoryHandle memory, ScalarType type, std::uint64_t count,
                               std::uint64_t seed) {
  Job job = Job::over_parts(Job::Operation::fill_normal, count, type);
  job.pattern = seed;
  launch(job, memory, memory);
}

void DeviceChecks::flip_low_bits(MemoryHandle memory, ScalarType type, std::uint64_t count) {
  Job job = Job::over_parts(Job::Operation::flip_low_bits, count, type);
  job.wide[0] = part_of(type) == ScalarType::float64 ? 0x7F : 0xF;
  launch(job, memory, memory);
}

void DeviceChecks::fill_shared_memory(std::uint8_t byte) {
  // OpenCL runtimes keep a little for themselves. A CPU has megabytes, of which kernels use few.
  const std::uint64_t reserved = device_.traits().compiles_in_driver ? 1024 : 0;
  const std::uint64_t bytes =
      std::min<std::uint64_t>(device_.max_shared_bytes - reserved, 256 << 10);
  Job job(Job::Operation::fill_shared, bytes / 4, 4);
  std::memset(&job.pattern, byte, sizeof job.pattern);
  // Each multiprocessor must get a block. On a GPU several blocks for each see to that. On a busy
  // CPU one thread would take them all, so there each block waits until all have started.
  job.wide[0] = device_.is_cpu ? device_.sm_count : 0;
  queue_.fill({started_blocks_->handle(), 0}, 0, sizeof(std::uint32_t));
  launch(job, started_blocks_->handle(), started_blocks_->handle(),
         (device_.is_cpu ? 1 : 8) * device_.sm_count, bytes);
}

void DeviceChecks::write_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word) {
  launch(Job::over_guards(Job::Operation::write_guards, data_bytes, word), whole, whole);
}

void DeviceChecks::check_guards(MemoryHandle whole, std::size_t data_bytes, std::uint32_t word) {
  queue_check(Job::over_guards(Job::Operation::check_guards, data_bytes, word), whole, whole);
}

void DeviceChecks::compare(MemoryHandle got, const Elements& got_elements, MemoryHandle expected,
                           const Elements& expected_elements, ScalarType type,
                           const Tolerance& tolerance, const ComparisonRules& rules) {
  Job job(Job::Operation::compare, volume(got_elements.shape), size_of(part_of(type)));
  job.type = static_cast<std::uint32_t>(part_of(type));
  job.is_complex = is_complex(type) ? 1 : 0;
  job.shape = got_elements.shape;
  job.strides_a = got_elements.strides;
  job.strides_b = expected_elements.strides;
  job.offset_a = got_elements.offset;
  job.offset_b = expected_elements.offset;
  job.rules = (rules.poison_is_rare ? 1U : 0U) | (rules.reference_ran_on_poison ? 2U : 0U) |
              (rules.nan_matches ? 4U : 0U);
  std::memset(&job.pattern, poison_byte(type, rules.poison), job.size);
  std::memset(&job.reference_poison, poison_byte(type), job.size);
  job.set_numbers(tolerance.rtol, tolerance.atol);
  // The screen takes a poison other than the usual one for a number like any other.
  if (!(rules.poison_is_rare && rules.poison != Poison::usual) &&
      are_aligned(device_, got, expected) && is_dense(got_elements) &&
      is_dense({got_elements.shape, expected_elements.strides, expected_elements.offset}))
    job.use_screen(screen_for(type, tolerance, rules.poison), size_of(type));
  queue_check(job, got, expected);
}

void DeviceChecks::compare_bytes(MemoryHandle a, MemoryHandle b, std::size_t bytes) {
  Job job = Job::over_bytes(Job::Operation::compare_bytes, bytes, a | b);
  if (are_aligned(device_, a, b)) job.use_screen({}, job.size);
  queue_check(job, a, b);
}

std::uint32_t DeviceChecks::first_difference(MemoryHandle a, MemoryHandle b, std::size_t bytes) {
  queue_check({Job::Operation::compare_bytes, bytes, 1}, a, b);
  return finish().back().first_fault;
}

void DeviceChecks::checksum(MemoryHandle memory, std::size_t bytes) {
  queue_check(Job::over_bytes(Job::Operation::checksum, bytes, 0), memory, memory);
}

}  // namespace warptune

#include "recorder/launch_watch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "core/device/launch_shape.hpp"
#include "core/recording/kernel_name.hpp"

namespace warptune::recorder {
namespace {

constexpr std::size_t most_shapes = 64;
constexpr std::size_t most_calls_of_shape = 4;
// Each failure may have read gigabytes.
constexpr std::uint64_t most_failures = 4;

bool goes_into_graph(CUstream stream) {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  return driver().cuStreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
         status != CU_STREAM_CAPTURE_STATUS_NONE;
}

}  // namespace

LaunchWatch::Numbers::Numbers(const recorded::Call& call) {
  // What is larger is most likely a float.
  constexpr std::uint64_t largest_integer = std::uint64_t{1} << 28;
  for (recorded::Bytes parameter : call.parameters) {
    parameter.resize((parameter.size() + 7) / 8 * 8);
    for (const std::uint64_t word : words_in(parameter)) {
      if (const auto allocation = find_allocation(word)) {
        allocation_bytes.push_back(allocation->range.end - allocation->range.begin);
        continue;
      }
      for (const std::uint64_t half : {word & UINT32_MAX, word >> 32})
        integers.push_back(std::min(half, largest_integer));
    }
  }
}

bool LaunchWatch::is_chosen(const std::string& symbol) {
  const std::scoped_lock lock(mutex_);
  const auto [known, is_new] = chosen_.try_emplace(symbol);
  if (is_new) known->second = recorded::is_named(symbol, request_.kernel);
  return known->second;
}

// The grid is inferred from launches of different shapes, captured or not. Of one shape, a few with
// other integers are kept too, since advice must say that it was not verified for those.
void LaunchWatch::note_call(const recorded::Call& call, const Numbers& numbers) {
  auto known = std::ranges::find_if(shapes_, [&](const SeenShape& seen) {
    return seen.symbol == call.symbol && seen.shape == call.shape;
  });
  if (known == shapes_.end() && shapes_.size() == most_shapes) return;
  if (known == shapes_.end()) known = shapes_.insert(known, {call.symbol, call.shape});
  if (known->integers.size() < most_calls_of_shape &&
      known->integers.insert(numbers.integers).second)
    log_.change([&](recorded::Manifest& manifest) { manifest.calls.push_back(call); });
}

// A size shows in the number of threads, or in the allocations. With a fixed grid and pooled memory
// it shows in a number alone. But so does a loop's counter, so those get only half of the places.
bool LaunchWatch::has_new_size(const recorded::Call& call, const Numbers& numbers) {
  if (captured_ >= request_.launches || attempts_ - captured_ >= most_failures) return false;
  std::string size =
      fmt::format("{} {}", call.symbol, volume(call.shape.grid) * volume(call.shape.block));
  for (const std::uint64_t bytes : numbers.allocation_bytes) size += fmt::format(" {}", bytes);
  std::string with_magnitudes = size + ":";
  for (const std::uint64_t integer : numbers.integers)
    with_magnitudes += fmt::format(" {}", std::bit_width(integer));
  if (sizes_.contains(size) &&
      (2 * captured_ >= request_.launches || sizes_and_numbers_.contains(with_magnitudes))) {
    return false;
  }
  sizes_.insert(size);
  sizes_and_numbers_.insert(with_magnitudes);
  ++attempts_;
  return true;
}

void LaunchWatch::attempt(const std::function<void()>& step) {
  try {
    const CurrentContext current(context_);
    const RelaxedCaptureMode relaxed;
    step();
  } catch (const std::exception& error) {
    if (dynamic_cast<const StreamIsBlocked*>(&error) != nullptr) has_given_up_ = true;
    capture_.reset();
    log_.add_gap(fmt::format("a launch of {} was not captured: {}", request_.kernel, error.what()));
  }
  if (!capture_) owner_ = std::thread::id();
  log_.save();
}

void LaunchWatch::before(const LaunchCall& launch) {
  if (has_given_up_ || !is_chosen(launch.symbol()) || goes_into_graph(launch.stream())) return;
  const RelaxedCaptureMode relaxed;
  const CurrentContext current(launch.context());
  const recorded::Call call = launch.call();
  const Numbers numbers(call);
  {
    const std::scoped_lock lock(mutex_);
    note_call(call, numbers);
    if (seen_++ < request_.skipped || owner_.load() != std::thread::id() ||
        !has_new_size(call, numbers))
      return;
    context_ = launch.context();
    owner_ = std::this_thread::get_id();
  }
  attempt([&] { capture_ = std::make_unique<Capture>(request_, resources_, launch); });
}

void LaunchWatch::after(bool succeeded) {
  if (owner_.load() != std::this_thread::get_id()) return;
  attempt([&] {
    if (!succeeded) throw Error("the driver refused it");
    const recorded::Launch launch = capture_->finish();
    capture_.reset();
    log_.change([&](recorded::Manifest& manifest) { manifest.launches.push_back(launch); });
    ++captured_;
  });
}

}  // namespace warptune::recorder

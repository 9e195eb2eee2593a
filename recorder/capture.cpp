// Nothing tells which bytes are pointers. So each aligned word that lies in an allocation is taken
// for one. A number that does so by chance only adds an allocation, which the kernel's types rule
// out again when the space is written.

#include "recorder/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "core/support/clock.hpp"
#include "core/support/lists.hpp"
#include "recorder/descriptors.hpp"

namespace warptune::recorder {
namespace {

constexpr std::size_t most_allocations = 2048;
constexpr double longest_wait_seconds = 30;

// One word for each of `ranges` that the piece points into.
std::map<std::uint64_t, std::uint64_t> addresses_in(std::string_view piece,
                                                    const std::vector<AddressRange>& ranges) {
  std::map<std::uint64_t, std::uint64_t> found;
  if (ranges.empty()) return found;
  const std::uint64_t lowest = ranges.front().begin;
  const std::uint64_t span = ranges.back().end - lowest;
  for (std::size_t at = 0; at + 8 <= piece.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, piece.data() + at, sizeof word);
    if (word - lowest >= span) continue;
    const auto range = std::ranges::upper_bound(ranges, word, {}, &AddressRange::end);
    if (word >= range->begin) found.try_emplace(range->begin, word);
  }
  return found;
}

std::string name_of_device() {
  CUdevice device = 0;
  std::array<char, 256> name{};
  check(driver().cuCtxGetDevice(&device), "find the launch's device");
  check(driver().cuDeviceGetName(name.data(), name.size(), device), "name the launch's device");
  return name.data();
}

}  // namespace

std::vector<std::uint64_t> words_in(const recorded::Bytes& bytes) {
  std::vector<std::uint64_t> words(bytes.size() / sizeof(std::uint64_t));
  if (!words.empty()) std::memcpy(words.data(), bytes.data(), words.size() * sizeof words[0]);
  return words;
}

Capture::Capture(const recorded::Request& request, const Resources& resources,
                 const LaunchCall& call)
    : resources_(resources),
      context_(call.context()),
      stream_(call.stream()),
      store_(request),
      allocated_(resources.allocated_ranges()),
      launch_{call.call()} {
  call.describe_attributes(launch_);
  launch_.device = name_of_device();
  launch_.process_has_nvrtc = loaded_library("libnvrtc").has_value();
  wait_for_stream();
  for (const recorded::Bytes& parameter : launch_.call.parameters) follow_parameter(parameter);
  capture_variables(call.function());
  while (!unread_.empty()) {
    recorded::Memory& memory = allocations_.at(unread_.back());
    unread_.pop_back();
    capture_before(memory);
  }
}

// cuStreamSynchronize would never return if the stream waits for what this thread does next. And an
// idle stream may still have to wait for the legacy default stream, which only queued work shows.
void Capture::wait_for_stream() const {
  CUevent created = nullptr;
  check(driver().cuEventCreate(&created, CU_EVENT_DISABLE_TIMING), "create an event");
  const std::unique_ptr<CUevent_st, CUresult (*)(CUevent)> event(created, driver().cuEventDestroy);
  check(driver().cuEventRecord(event.get(), stream_), "record an event");
  const Stopwatch clock;
  CUresult state = CUDA_SUCCESS;
  while ((state = driver().cuEventQuery(event.get())) == CUDA_ERROR_NOT_READY) {
    if (clock.seconds() > longest_wait_seconds) {
      throw StreamIsBlocked(
          fmt::format("its stream did not finish within {} s", longest_wait_seconds));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  check(state, "wait for the application's work");
}

void Capture::capture_variables(CUfunction function) {
  const std::optional<ModuleFacts> facts = resources_.module_of(launch_.call.symbol);
  if (!facts) {
    launch_.notes.emplace_back(
        "the kernel's module was not seen, so no __constant__ or __device__ variable is captured");
    return;
  }
  launch_.code = facts->code;
  if (facts->has_other_code) {
    launch_.notes.emplace_back(
        "several modules hold different kernels of this name, and the build is compared with the "
        "one that was loaded last");
  }
  CUmodule module = nullptr;
  check(driver().cuFuncGetModule(&module, function), "find the kernel's module");
  for (recorded::Variable variable : facts->variables) {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    const CUresult result =
        driver().cuModuleGetGlobal(&address, &bytes, module, variable.symbol.c_str());
    if (result == CUDA_ERROR_NOT_FOUND) continue;
    check(result, "find a variable");
    variable.memory = {address, bytes};
    capture_before(variable.memory);
    if (bytes <= recorded::largest_struct) follow_parameter(store_.read(address, bytes));
    launch_.variables.push_back(std::move(variable));
  }
}

void Capture::follow_parameter(const recorded::Bytes& bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += 64)
    follow_tensor_map(std::span(bytes).subspan(at));
  for (const std::uint64_t word : words_in(bytes)) {
    const auto texture = resources_.texture(context_, word);
    if (texture && std::ranges::count(launch_.textures, word, &recorded::Texture::handle) == 0) {
      launch_.textures.push_back(capture_texture(word, *texture, store_));
      if (const auto address = linear_address_of(*texture)) texture_addresses_.push_back(*address);
    }
    const auto allocation = find_allocation(word);
    if (!allocation) continue;
    follow_address(word);
    if (word % 64 == 0 && allocation->range.end - word >= sizeof(CUtensorMap))
      follow_tensor_map(store_.read(word, sizeof(CUtensorMap)));
  }
}

void Capture::follow_tensor_map(std::span<const std::uint8_t> bytes) {
  auto map = resources_.tensor_map(bytes);
  if (!map) return;
  follow_address(map->address);
  launch_.tensor_maps.push_back(std::move(*map));
}

void Capture::follow_address(std::uint64_t address) {
  const auto found = find_allocation(address);
  if (!found || allocations_.contains(found->range.begin)) return;
  if (allocations_.size() == most_allocations)
    throw Error(fmt::format("it reaches more than {} allocations", most_allocations));
  const auto [begin, end] = found->range;
  allocations_[begin] = {begin, end - begin};
  unread_.push_back(begin);
  if (!found->is_device_memory)
    add_once(launch_.notes,
             "it reaches managed or pinned host memory, and a replay times it on device memory");
}

void Capture::capture_before(recorded::Memory& memory) {
  std::mutex mutex;
  std::map<std::uint64_t, std::uint64_t> found;
  memory.before =
      store_.add(memory_source(memory.address), memory.bytes, [&](std::string_view piece) {
        auto addresses = addresses_in(piece, allocated_);
        const std::scoped_lock lock(mutex);
        found.merge(addresses);
      });
  memory.has_addresses = !found.empty();
  for (const auto& [range, address] : found) follow_address(address);
}

recorded::Launch Capture::finish() {
  wait_for_stream();
  const auto capture_after = [&](recorded::Memory& memory) {
    memory.after = store_.add(memory_source(memory.address), memory.bytes);
  };
  for (auto& [address, memory] : allocations_) {
    const auto now = find_allocation(address);
    if (!now || now->range.end - address < memory.bytes)
      throw Error("memory that it may reach was freed meanwhile");
    capture_after(memory);
    launch_.allocations.push_back(memory);
    if (memory.before != memory.after &&
        std::ranges::any_of(texture_addresses_,
                            std::bind_front(&recorded::Memory::contains, &memory)))
      add_once(
          launch_.notes,
          "a texture lies in memory that the kernel changes, and a replay keeps the two apart");
  }
  std::ranges::for_each(launch_.variables, capture_after, &recorded::Variable::memory);
  store_.keep();
  return std::move(launch_);
}

}  // namespace warptune::recorder

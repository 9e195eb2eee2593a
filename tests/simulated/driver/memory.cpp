// Device memory is host memory. Copies and fills do happen, in stream order, and take no time.

#include <bit>
#include <cstring>

#include "tests/simulated/driver/state.hpp"

using namespace warptune::simulated;

namespace {

void* on_host(CUdeviceptr address) {
  return std::bit_cast<void*>(address);
}

void* allocate(std::size_t bytes) {
  current_context();
  require_no_strict_capture();
  require(bytes > 0, CUDA_ERROR_INVALID_VALUE);
  std::vector<char> memory(bytes);
  void* const address = memory.data();
  state().allocations.emplace(address, std::move(memory));
  return address;
}

std::size_t free_bytes() {
  std::size_t bytes = state().script.free_bytes;
  for (const auto& [address, size] : state().device_bytes) bytes -= size;
  return bytes;
}

// Queued work may still use the memory.
CUresult deallocate(void* address) {
  return call([&] {
    require_no_strict_capture();
    synchronize(current_context());
    require(state().allocations.erase(address) == 1, CUDA_ERROR_INVALID_VALUE);
    state().device_bytes.erase(address);
  });
}

CUresult queue_copy(void* to, const void* from, std::size_t bytes, CUstream stream) {
  const auto copy = [=](double /*end*/) {
    if (bytes > 0) std::memmove(to, from, bytes);
  };
  return call([&] { enqueue(stream_at(stream), {.effect = copy}); });
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  return call([&] {
    require(bytes <= free_bytes(), CUDA_ERROR_OUT_OF_MEMORY);
    void* const address = allocate(bytes);
    state().device_bytes[address] = bytes;
    *memory = std::bit_cast<CUdeviceptr>(address);
  });
}
CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    current_context();
    *free = free_bytes();
    *total = total_bytes;
  });
}
CUresult cuMemFree(CUdeviceptr memory) {
  return deallocate(on_host(memory));
}
CUresult cuMemHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  return call([&] { *memory = allocate(bytes); });
}
CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* memory, unsigned /*flags*/) {
  return call([&] { *address = std::bit_cast<CUdeviceptr>(memory); });
}
CUresult cuMemFreeHost(void* memory) {
  return deallocate(memory);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return queue_copy(on_host(to), from, bytes, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue_copy(to, on_host(from), bytes, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return queue_copy(on_host(to), on_host(from), bytes, stream);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char byte, size_t bytes, CUstream stream) {
  const auto fill = [=](double /*end*/) { std::memset(on_host(to), byte, bytes); };
  return call([&] { enqueue(stream_at(stream), {.effect = fill}); });
}

#include "tests/launcher/simulated/driver.hpp"

#include <cuda.h>

#include <bit>
#include <cstdlib>
#include <cstring>

struct CUctx_st {
  int device;
  std::atomic<unsigned long long> id;
};

struct CUmod_st {
  int mark;
  CUcontext context;
  std::array<float, 1024> constant{};
};

namespace {

using warptune::test::SimulatedDriver;
using warptune::test::SimulatedLaunch;

std::array<CUctx_st, 2> contexts{{{0, 100}, {1, 200}}};
thread_local std::array<CUcontext, 8> stack{};
thread_local std::size_t top = 0;
thread_local SimulatedLaunch latest;

SimulatedDriver state{
    .last_launch = [] { return latest; },
    .set_device = [](int device) { stack[top] = device < 0 ? nullptr : &contexts.at(device); },
    .current_device = [] { return stack[top] == nullptr ? -1 : stack[top]->device; },
    .reset_device = [](int device) { ++contexts.at(device).id; }};

CUresult done() {
  ++state.other_calls;
  return CUDA_SUCCESS;
}

template <typename T, typename Value>
CUresult give(T* result, Value value) {
  *result = static_cast<T>(value);
  return done();
}

int value_of(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return device == 0 ? 132 : 114;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    default: return 65535;
  }
}

}  // namespace

SimulatedDriver* simulated_driver() {
  return &state;
}

CUresult cuInit(unsigned /*flags*/) {
  if (std::getenv("SIMULATED_CUDA_CANNOT_START") != nullptr)
    return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
  return done();
}
CUresult cuDriverGetVersion(int* version) {
  return give(version, CUDA_VERSION);
}
CUresult cuDeviceGetCount(int* count) {
  return give(count, contexts.size());
}
CUresult cuDeviceGet(CUdevice* device, int index) {
  return give(device, index);
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return give(bytes, 1UL << 36);
}
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  std::strncpy(name, "Simulated GPU", size);
  return done();
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return give(value, value_of(attribute, device));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return give(context, &contexts.at(device));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  return done();
}
CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* active) {
  return give(active, 1);
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return give(device, stack[top]->device);
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return give(id, context->id.load());
}
CUresult cuCtxSynchronize() {
  return done();
}
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = stack[top];
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  stack[top] = context;
  return CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  stack.at(++top) = context;
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = stack.at(top--);
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return give(stream, std::malloc(1));
}
CUresult cuStreamDestroy(CUstream stream) {
  std::free(stream);
  return done();
}
CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return state.capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : done();
}
CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  return give(status,
              state.capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE);
}

CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  return give(memory, std::bit_cast<CUdeviceptr>(std::malloc(bytes)));
}
CUresult cuMemFree(CUdeviceptr memory) {
  std::free(std::bit_cast<void*>(memory));
  return done();
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(std::bit_cast<void*>(to), from, bytes);
  return done();
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream /*stream*/) {
  std::memcpy(to, std::bit_cast<void*>(from), bytes);
  return done();
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return cuMemcpyDtoHAsync(std::bit_cast<void*>(to), from, bytes, stream);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const auto* bytes = static_cast<const unsigned char*>(image);
  const int mark = bytes[0] != 0 ? -1 : bytes[warptune::test::simulated_mark_offset];
  if (mark == 0) return CUDA_ERROR_INVALID_IMAGE;
  ++state.loads;
  return give(module, new CUmod_st{mark, stack[top]});
}
CUresult cuModuleUnload(CUmodule module) {
  ++state.unloads;
  delete module;
  return done();
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* /*name*/) {
  return give(function, static_cast<void*>(module));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module,
                           const char* /*name*/) {
  *bytes = sizeof module->constant;
  return give(address, std::bit_cast<CUdeviceptr>(module->constant.data()));
}
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  return give(value,
              attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? state.most_threads.load() : 0);
}

// Every kernel takes (pointer, anything, int, ...).
CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned /*grid_y*/,
                        unsigned /*grid_z*/, unsigned block, unsigned /*block_y*/,
                        unsigned /*block_z*/, unsigned /*shared_bytes*/, CUstream stream,
                        void** values, void** /*extra*/) {
  const auto& module = *reinterpret_cast<CUmodule>(function);
  if (module.context != stack[top]) return CUDA_ERROR_INVALID_CONTEXT;
  latest = {module.mark, module.context->device, grid, block, stream, 0, 0, module.constant[0]};
  std::memcpy(&latest.out, values[0], sizeof latest.out);
  std::memcpy(&latest.n, values[2], sizeof latest.n);
  return CUDA_SUCCESS;
}

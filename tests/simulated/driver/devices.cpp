// Starting the driver, its two devices and their primary contexts. Device 0 is an H100, and
// device 1 differs from it in its number of multiprocessors.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>

#include "tests/simulated/driver/state.hpp"

using namespace warptune::simulated;

namespace {

// Headers of CUDA 12.0 lack these.
constexpr int mps_enabled = 133;
constexpr int contained = 226;
constexpr int tensor_memory_leak = 721;

int value_of(CUdevice_attribute attribute, CUdevice device) {
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return 9;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return 0;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return device == 0 ? 132 : 114;
    case CU_DEVICE_ATTRIBUTE_WARP_SIZE: return 32;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return 1024;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X: return INT32_MAX;
    default: return attribute == mps_enabled ? static_cast<int>(state().script.mps) : 65535;
  }
}

// The back end prints the number of any other error.
const char* name_of(CUresult error) {
  switch (static_cast<int>(error)) {
    case contained: return "CUDA_ERROR_CONTAINED";
    case tensor_memory_leak: return "CUDA_ERROR_TENSOR_MEMORY_LEAK";
    case CUDA_ERROR_OUT_OF_MEMORY: return "CUDA_ERROR_OUT_OF_MEMORY";
    case CUDA_ERROR_INVALID_VALUE: return "CUDA_ERROR_INVALID_VALUE";
    case CUDA_ERROR_ILLEGAL_ADDRESS: return "CUDA_ERROR_ILLEGAL_ADDRESS";
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES";
    case CUDA_ERROR_LAUNCH_FAILED: return "CUDA_ERROR_LAUNCH_FAILED";
    case CUDA_ERROR_NOT_SUPPORTED: return "CUDA_ERROR_NOT_SUPPORTED";
    default: throw Failure{CUDA_ERROR_INVALID_VALUE};
  }
}

// A misspelt script must not pass for a driver that fails to start, which a test may skip on.
void read_script() {
  const char* const text = std::getenv("SIMULATED_CUDA_SCRIPT");
  try {
    state().script = parse_script(text != nullptr ? text : "");
  } catch (const std::invalid_argument& mistake) {
    std::fprintf(stderr, "SIMULATED_CUDA_SCRIPT: %s\n", mistake.what());
    std::abort();
  }
  const char* const blocking = std::getenv("CUDA_LAUNCH_BLOCKING");
  state().script.blocking = blocking != nullptr && std::string_view(blocking) == "1";
  state().timeline.drift = state().script.drift;
}

}  // namespace

CUresult cuInit(unsigned /*flags*/) {
  return call([] {
    read_script();
    require(state().script.init == CUDA_SUCCESS, state().script.init);
  });
}
CUresult cuDriverGetVersion(int* version) {
  return call([&] { *version = CUDA_VERSION; });
}
CUresult cuGetErrorName(CUresult error, const char** name) {
  return call([&] { *name = name_of(error); });
}
CUresult cuGetErrorString(CUresult /*error*/, const char** meaning) {
  return call([&] { *meaning = "simulated"; });
}

CUresult cuDeviceGetCount(int* count) {
  return call([&] { *count = static_cast<int>(state().contexts.size()); });
}
CUresult cuDeviceGet(CUdevice* device, int index) {
  return call([&] { *device = index; });
}
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice /*device*/) {
  return call([&] { *bytes = total_bytes; });
}
extern "C" CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return call([&] {
    std::memset(uuid->bytes, 0x51, sizeof uuid->bytes);
    uuid->bytes[15] = static_cast<char>(device);
  });
}
CUresult cuDeviceGetName(char* name, int size, CUdevice /*device*/) {
  return call([&] { std::snprintf(name, size, "Simulated GPU"); });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call([&] { *value = value_of(attribute, device); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call([&] { *context = &state().contexts.at(device); });
}
CUresult cuDevicePrimaryCtxRelease(CUdevice /*device*/) {
  return call([] {});
}
CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* /*flags*/, int* active) {
  return call([&] { *active = 1; });
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return call([&] { *device = current_context().device; });
}
CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return call([&] { *id = context->id; });
}

// No profiler watches. cudaProfiler.h declares these, and is not in every toolkit.
extern "C" __attribute__((visibility("default"))) CUresult cuProfilerStart() {
  return call([] {});
}
extern "C" __attribute__((visibility("default"))) CUresult cuProfilerStop() {
  return call([] {});
}

// These touch only the calling thread, and take no time.
CUresult cuCtxGetCurrent(CUcontext* context) {
  *context = this_thread().current();
  return CUDA_SUCCESS;
}
CUresult cuCtxSetCurrent(CUcontext context) {
  this_thread().current() = context;
  return CUDA_SUCCESS;
}
CUresult cuCtxPushCurrent(CUcontext context) {
  ++this_thread().top;
  this_thread().current() = context;
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext* context) {
  if (this_thread().top == 0) return CUDA_ERROR_INVALID_CONTEXT;
  *context = this_thread().current();
  --this_thread().top;
  return CUDA_SUCCESS;
}

#pragma once

#include <cuda.h>

#include <string>

#include "core/support/shared_library.hpp"

// cuda.h renames many functions to their current version, as cuMemAlloc to cuMemAlloc_v2. The
// members below and the symbols that are looked up both follow that.
#define WARPTUNE_CUDA_FUNCTIONS(X)               \
  X(cuInit)                                      \
  X(cuDriverGetVersion)                          \
  X(cuGetErrorName)                              \
  X(cuGetErrorString)                            \
  X(cuDeviceGetCount)                            \
  X(cuDeviceGet)                                 \
  X(cuDeviceGetName)                             \
  X(cuDeviceGetAttribute)                        \
  X(cuDeviceTotalMem)                            \
  X(cuDevicePrimaryCtxRetain)                    \
  X(cuDevicePrimaryCtxRelease)                   \
  X(cuDevicePrimaryCtxGetState)                  \
  X(cuCtxGetCurrent)                             \
  X(cuCtxGetDevice)                              \
  X(cuCtxGetId)                                  \
  X(cuCtxPushCurrent)                            \
  X(cuCtxPopCurrent)                             \
  X(cuCtxSynchronize)                            \
  X(cuStreamCreate)                              \
  X(cuStreamDestroy)                             \
  X(cuStreamSynchronize)                         \
  X(cuStreamWaitEvent)                           \
  X(cuStreamWaitValue32)                         \
  X(cuStreamBeginCapture)                        \
  X(cuStreamEndCapture)                          \
  X(cuStreamIsCapturing)                         \
  X(cuGraphInstantiateWithFlags)                 \
  X(cuGraphUpload)                               \
  X(cuGraphLaunch)                               \
  X(cuGraphDestroy)                              \
  X(cuGraphExecDestroy)                          \
  X(cuEventCreate)                               \
  X(cuEventDestroy)                              \
  X(cuEventRecord)                               \
  X(cuEventElapsedTime)                          \
  X(cuMemAlloc)                                  \
  X(cuMemFree)                                   \
  X(cuMemHostAlloc)                              \
  X(cuMemHostGetDevicePointer)                   \
  X(cuMemFreeHost)                               \
  X(cuMemcpyHtoDAsync)                           \
  X(cuMemcpyDtoHAsync)                           \
  X(cuMemcpyDtoDAsync)                           \
  X(cuMemsetD8Async)                             \
  X(cuMemcpy3DAsync)                             \
  X(cuArray3DCreate)                             \
  X(cuArrayDestroy)                              \
  X(cuTexObjectCreate)                           \
  X(cuTexObjectDestroy)                          \
  X(cuTensorMapEncodeTiled)                      \
  X(cuModuleLoadData)                            \
  X(cuModuleUnload)                              \
  X(cuModuleGetFunction)                         \
  X(cuModuleGetGlobal)                           \
  X(cuFuncGetAttribute)                          \
  X(cuFuncSetAttribute)                          \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor) \
  X(cuOccupancyMaxActiveClusters)                \
  X(cuLaunchKernel)                              \
  X(cuLaunchKernelEx)

namespace warptune::cuda {

/// The driver API, loaded and initialised on first use.
struct Driver {
  Driver();

  SharedLibrary library;
#define WARPTUNE_DECLARE(function) decltype(&::function) function = nullptr;  // NOLINT
  WARPTUNE_CUDA_FUNCTIONS(WARPTUNE_DECLARE)
#undef WARPTUNE_DECLARE
};

const Driver& driver();

/// "CUDA_ERROR_ILLEGAL_ADDRESS (an illegal memory access was encountered)".
std::string describe(CUresult result);

/// Throws DeviceFault for an error that poisons the context, and DeviceError for any other.
[[noreturn]] void throw_error(CUresult result, const char* action);

inline void check(CUresult result, const char* action) {
  if (result != CUDA_SUCCESS) throw_error(result, action);
}

/// The same, but an error that leaves the context usable is a LaunchRefused.
void check_accepted(CUresult result, const char* action);

}  // namespace warptune::cuda

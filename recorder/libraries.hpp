#pragma once

// CUPTI and the driver, as the recorder calls them. The driver is the application's own, which is
// already loaded and initialised.

#include <cuda.h>
#include <cupti.h>

#include <optional>
#include <string>

#include "core/support/shared_library.hpp"

#define WARPTUNE_CUPTI_FUNCTIONS(X) \
  X(cuptiGetResultString)           \
  X(cuptiSubscribe)                 \
  X(cuptiEnableCallback)            \
  X(cuptiActivityEnable)            \
  X(cuptiActivityRegisterCallbacks) \
  X(cuptiActivityGetNextRecord)     \
  X(cuptiActivityFlushAll)          \
  X(cuptiActivityGetNumDroppedRecords)

#define WARPTUNE_RECORDER_FUNCTIONS(X) \
  X(cuGetErrorName)                    \
  X(cuCtxGetCurrent)                   \
  X(cuCtxPushCurrent)                  \
  X(cuCtxPopCurrent)                   \
  X(cuCtxGetDevice)                    \
  X(cuDeviceGetName)                   \
  X(cuThreadExchangeStreamCaptureMode) \
  X(cuStreamCreate)                    \
  X(cuStreamDestroy)                   \
  X(cuStreamGetCtx)                    \
  X(cuEventCreate)                     \
  X(cuEventDestroy)                    \
  X(cuEventRecord)                     \
  X(cuEventQuery)                      \
  X(cuStreamSynchronize)               \
  X(cuStreamIsCapturing)               \
  X(cuMemcpyAsync)                     \
  X(cuMemcpyDtoHAsync)                 \
  X(cuMemcpy3DAsync)                   \
  X(cuMemGetAddressRange)              \
  X(cuPointerGetAttributes)            \
  X(cuArray3DGetDescriptor)            \
  X(cuModuleGetGlobal)                 \
  X(cuKernelGetName)                   \
  X(cuKernelGetFunction)               \
  X(cuFuncGetName)                     \
  X(cuFuncGetModule)                   \
  X(cuFuncGetAttribute)                \
  X(cuFuncGetParamInfo)

namespace warptune::recorder {

#define WARPTUNE_DECLARE(function) decltype(&::function) function = nullptr;  // NOLINT

struct Cupti {
  /// Takes the application's own CUPTI where it has loaded one, since two would get in each other's
  /// way. Throws Error.
  explicit Cupti(const std::string& path);
  void check(CUptiResult result, const char* action) const;

  SharedLibrary library;
  WARPTUNE_CUPTI_FUNCTIONS(WARPTUNE_DECLARE)
};

struct Driver {
  Driver();

  SharedLibrary library;
  WARPTUNE_RECORDER_FUNCTIONS(WARPTUNE_DECLARE)
};

#undef WARPTUNE_DECLARE

/// Throws Error for a driver before CUDA 12.4, which cannot tell a kernel's parameters.
const Driver& driver();
void check(CUresult result, const char* action);

/// The first library in this process whose file's name starts so.
std::optional<std::string> loaded_library(const std::string& prefix);

class CurrentContext {
 public:
  explicit CurrentContext(CUcontext context);
  CurrentContext(const CurrentContext&) = delete;
  CurrentContext& operator=(const CurrentContext&) = delete;
  ~CurrentContext();

 private:
  const Driver& driver_ = driver();
};

/// While it lives, this thread may wait and copy although another captures a graph. CUDA would
/// otherwise count that as a mistake of the application's, and invalidate the capture.
class RelaxedCaptureMode {
 public:
  RelaxedCaptureMode();
  RelaxedCaptureMode(const RelaxedCaptureMode&) = delete;
  RelaxedCaptureMode& operator=(const RelaxedCaptureMode&) = delete;
  ~RelaxedCaptureMode();

 private:
  const Driver& driver_ = driver();
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

}  // namespace warptune::recorder

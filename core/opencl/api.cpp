#include "core/opencl/api.hpp"

#include <fmt/core.h>

#include "core/device/context.hpp"
#include "core/support/shared_library.hpp"

namespace warptune::opencl {

void load_api() {
  [[maybe_unused]] static const bool loaded = [] {
    const SharedLibrary loader("the OpenCL loader (Debian's ocl-icd-libopencl1)",
                               {"libOpenCL.so.1"}, SharedLibrary::Binding::global);
#define WARPTUNE_LOAD(function) loader.require(function, #function);
    WARPTUNE_OPENCL_FUNCTIONS(WARPTUNE_LOAD)
#undef WARPTUNE_LOAD
    return true;
  }();
}

std::string describe(cl_int status) {
#define WARPTUNE_NAME(code) \
  case code: return #code
  switch (status) {
    WARPTUNE_NAME(CL_DEVICE_NOT_AVAILABLE);
    WARPTUNE_NAME(CL_COMPILER_NOT_AVAILABLE);
    WARPTUNE_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE);
    WARPTUNE_NAME(CL_OUT_OF_RESOURCES);
    WARPTUNE_NAME(CL_OUT_OF_HOST_MEMORY);
    WARPTUNE_NAME(CL_BUILD_PROGRAM_FAILURE);
    WARPTUNE_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    WARPTUNE_NAME(CL_INVALID_VALUE);
    WARPTUNE_NAME(CL_INVALID_COMMAND_QUEUE);
    WARPTUNE_NAME(CL_INVALID_MEM_OBJECT);
    WARPTUNE_NAME(CL_INVALID_BINARY);
    WARPTUNE_NAME(CL_INVALID_BUILD_OPTIONS);
    WARPTUNE_NAME(CL_INVALID_KERNEL_NAME);
    WARPTUNE_NAME(CL_INVALID_ARG_VALUE);
    WARPTUNE_NAME(CL_INVALID_ARG_SIZE);
    WARPTUNE_NAME(CL_INVALID_KERNEL_ARGS);
    WARPTUNE_NAME(CL_INVALID_WORK_GROUP_SIZE);
    WARPTUNE_NAME(CL_INVALID_WORK_ITEM_SIZE);
    WARPTUNE_NAME(CL_INVALID_GLOBAL_WORK_SIZE);
    WARPTUNE_NAME(CL_INVALID_BUFFER_SIZE);
    default: return fmt::format("OpenCL error {}", status);
  }
}

void check(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw DeviceError(fmt::format("cannot {}: {}", action, describe(status)));
}

void check_accepted(cl_int status, const char* action) {
  if (status == CL_SUCCESS) return;
  throw LaunchRefused(fmt::format("cannot {}: {}", action, describe(status)));
}

}  // namespace warptune::opencl

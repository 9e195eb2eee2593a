#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string>

// clang-format off
#define WARPTUNE_OPENCL_FUNCTIONS(X)                                                               \
  X(clBuildProgram) X(clCreateBuffer) X(clCreateCommandQueue) X(clCreateContext) X(clCreateKernel) \
  X(clCreateProgramWithBinary) X(clCreateProgramWithSource) X(clCreateSubBuffer)                   \
  X(clEnqueueBarrierWithWaitList) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer)                    \
  X(clEnqueueMapBuffer) X(clEnqueueMarkerWithWaitList) X(clEnqueueNDRangeKernel)                   \
  X(clEnqueueReadBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueWriteBuffer) X(clFinish) X(clFlush) \
  X(clGetCommandQueueInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clGetEventInfo)                  \
  X(clGetEventProfilingInfo) X(clGetKernelArgInfo) X(clGetKernelInfo) X(clGetKernelWorkGroupInfo)  \
  X(clGetMemObjectInfo) X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetProgramBuildInfo)          \
  X(clGetProgramInfo) X(clReleaseCommandQueue) X(clReleaseContext) X(clReleaseEvent)               \
  X(clReleaseKernel) X(clReleaseMemObject) X(clReleaseProgram) X(clRetainCommandQueue)             \
  X(clRetainContext) X(clSetKernelArg)
// clang-format on

namespace warptune::opencl {

// In this namespace, these pointers hide the functions of cl.h, so that a program starts without
// the OpenCL loader. They are null until load_api() has returned.
#define WARPTUNE_DECLARE(function) inline decltype(&::function) function = nullptr;  // NOLINT
WARPTUNE_OPENCL_FUNCTIONS(WARPTUNE_DECLARE)
#undef WARPTUNE_DECLARE

/// Opens the OpenCL loader, once. Throws Error where it is missing.
void load_api();

/// "CL_OUT_OF_RESOURCES".
std::string describe(cl_int status);
/// Throws Error.
void check(cl_int status, const char* action);
/// Throws LaunchRefused.
void check_accepted(cl_int status, const char* action);

}  // namespace warptune::opencl

// Preloaded into the program under test, this makes its disk or its device fail.
//
//   FAULTY_FOLDER   Below this folder, writing fails: as on a read-only file system, or
//   FREE_BYTES      where this is set, as on a full disk once that much is written.
//   DEAD_DEVICE     While this file exists, OpenCL fails: at each launch if the file says
//                   "refuses", and else in waiting for the device and in opening it.
//   DEVICE_LOCK     Only the process that has locked this file can open an OpenCL device.
//   LARGEST_BUFFER  A process that makes an OpenCL buffer of more bytes dies without a word.
//   STALLING_BLOCK  After a launch in blocks of this size, reading an OpenCL buffer never ends.
//   STALE_FOLDER    Below this folder, reading a binary fails as it can on NFS.

#define CL_TARGET_OPENCL_VERSION 120
#undef _FORTIFY_SOURCE

#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#define REAL(function) \
  reinterpret_cast<decltype(&function)>(::dlsym(RTLD_NEXT, #function))  // NOLINT

namespace {

bool is_faulty(const std::string& path) {
  const char* folder = std::getenv("FAULTY_FOLDER");
  return folder != nullptr && path.starts_with(folder);
}

bool is_read_only(const char* path) {
  return is_faulty(path) && std::getenv("FREE_BYTES") == nullptr;
}

int fail_with(int error) {
  errno = error;
  return -1;
}

bool is_stale(const std::string& path) {
  const char* folder = std::getenv("STALE_FOLDER");
  return folder != nullptr && path.starts_with(folder) && path.ends_with(".bin");
}

bool device_is_taken() {
  const char* file = std::getenv("DEVICE_LOCK");
  if (file == nullptr) return false;
  static const int held_until_exit = ::open(file, O_RDONLY | O_CLOEXEC);
  return ::flock(held_until_exit, LOCK_EX | LOCK_NB) != 0;
}

std::string device_fault() {
  const char* file = std::getenv("DEAD_DEVICE");
  std::string fault;
  if (file != nullptr) std::ifstream(file) >> fault;
  return fault;
}

bool is_stalled = false;

}  // namespace

extern "C" {

ssize_t write(int descriptor, const void* bytes, size_t count) {
  std::error_code ignored;
  const char* limit = std::getenv("FREE_BYTES");
  if (limit != nullptr && is_faulty(std::filesystem::read_symlink(
                              "/proc/self/fd/" + std::to_string(descriptor), ignored))) {
    static size_t free_bytes = std::stoul(limit);
    if (free_bytes == 0) return fail_with(ENOSPC);
    count = std::min(count, free_bytes);
    free_bytes -= count;
  }
  return REAL(write)(descriptor, bytes, count);
}

int open(const char* path, int flags, ...) {
  if ((flags & O_ACCMODE) != O_RDONLY && is_read_only(path)) return fail_with(EROFS);
  if ((flags & O_ACCMODE) == O_RDONLY && is_stale(path)) return fail_with(ESTALE);
  std::va_list more;
  va_start(more, flags);
  const mode_t mode = va_arg(more, mode_t);
  va_end(more);
  return REAL(open)(path, flags, mode);
}

int mkdir(const char* path, mode_t mode) noexcept {
  return is_read_only(path) ? fail_with(EROFS) : REAL(mkdir)(path, mode);
}

int rename(const char* from, const char* to) noexcept {
  return is_read_only(to) ? fail_with(EROFS) : REAL(rename)(from, to);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waits, const cl_event* events, cl_event* event) {
  if (device_fault() == "refuses") return CL_OUT_OF_RESOURCES;
  const char* stalling = std::getenv("STALLING_BLOCK");
  is_stalled = is_stalled || (stalling != nullptr && local[0] == std::stoul(stalling));
  return REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, global, local, waits, events,
                                      event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset,
                           size_t bytes, void* to, cl_uint waits, const cl_event* events,
                           cl_event* event) {
  if (is_stalled) ::pause();
  return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, to, waits, events, event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t bytes, void* host,
                      cl_int* status) {
  const char* largest = std::getenv("LARGEST_BUFFER");
  if (largest != nullptr && bytes > std::stoul(largest)) std::abort();
  return REAL(clCreateBuffer)(context, flags, bytes, host, status);
}

cl_int clFinish(cl_command_queue queue) {
  const cl_int status = REAL(clFinish)(queue);
  return device_fault() == "vanishes" ? CL_INVALID_COMMAND_QUEUE : status;
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices,
                           void(CL_CALLBACK* notify)(const char*, const void*, size_t, void*),
                           void* data, cl_int* status) {
  if (device_fault() != "vanishes" && !device_is_taken())
    return REAL(clCreateContext)(properties, count, devices, notify, data, status);
  *status = CL_DEVICE_NOT_AVAILABLE;
  return nullptr;
}

}  // extern "C"

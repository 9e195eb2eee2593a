#pragma once

// What the files of the OpenCL back end share.

#include <memory>
#include <string>
#include <type_traits>

#include "core/device/context.hpp"
#include "core/opencl/api.hpp"

namespace warptune::opencl {

template <auto& Release>
struct Releaser {
  void operator()(auto* handle) const { Release(handle); }
};
template <typename Handle, auto& Release>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Releaser<Release>>;

using Program = Owned<cl_program, clReleaseProgram>;
using Event = Owned<cl_event, clReleaseEvent>;

inline cl_mem as_buffer(MemoryHandle handle) {
  return reinterpret_cast<cl_mem>(handle);  // NOLINT(performance-no-int-to-ptr)
}

/// Calls a function that returns an object, and its status through a last parameter. Throws Error.
template <typename Function, typename... Arguments>
auto create(const char* action, Function function, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const auto created = function(arguments..., &status);
  check(status, action);
  return created;
}

/// Reads a value of fixed size through one of the clGet...Info functions.
template <typename T, typename Getter, typename... Keys>
T info(Getter getter, Keys... keys) {
  T value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some values are handles
  check(getter(keys..., sizeof value, &value, nullptr), "query the OpenCL runtime");
  return value;
}

template <typename Getter, typename... Keys>
std::string text_info(Getter getter, Keys... keys) {
  std::size_t size = 0;
  check(getter(keys..., 0, nullptr, &size), "query the OpenCL runtime");
  std::string text(size + 1, '\0');
  check(getter(keys..., size, text.data(), nullptr), "query the OpenCL runtime");
  return text.substr(0, text.find('\0'));
}

cl_device_id device_at(int index);

class Context final : public DeviceContext, public std::enable_shared_from_this<Context> {
 public:
  explicit Context(DeviceInfo info);
  /// Shares the application's context.
  Context(DeviceInfo info, cl_device_id device, cl_context foreign);

  [[nodiscard]] const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<DeviceQueue> make_queue() override;
  std::unique_ptr<DeviceQueue> borrow_queue(void* foreign) override;
  std::unique_ptr<DeviceMemory> allocate(std::size_t bytes) override;
  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override;
  std::unique_ptr<DeviceKernel> load(const Binary& binary) override;

  [[nodiscard]] cl_device_id device() const { return device_; }
  [[nodiscard]] cl_context handle() const { return context_.get(); }

 private:
  DeviceInfo info_;
  cl_device_id device_;
  Owned<cl_context, clReleaseContext> context_;
};

/// Queues a launch, and lets the queue time it.
cl_int enqueue_kernel(Destination to, cl_kernel kernel, const LaunchShape& shape);

}  // namespace warptune::opencl

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/opencl/objects.hpp"

namespace warptune::opencl {
namespace {

class Kernel final : public DeviceKernel {
 public:
  Kernel(std::shared_ptr<Context> context, const Binary& binary)
      : context_(std::move(context)),
        compiled_(binary.resources),
        parameter_sizes_(binary.parameter_sizes) {
    cl_device_id device = context_->device();
    const std::size_t size = binary.image.size();
    const auto* image = reinterpret_cast<const unsigned char*>(binary.image.data());
    cl_int status = CL_SUCCESS;
    program_.reset(
        clCreateProgramWithBinary(context_->handle(), 1, &device, &size, &image, nullptr, &status));
    check_accepted(status, "load the kernel");
    check_accepted(
        clBuildProgram(program_.get(), 1, &device, binary.load_options.c_str(), nullptr, nullptr),
        "load the kernel");
    kernel_.reset(clCreateKernel(program_.get(), binary.symbol.c_str(), &status));
    check_accepted(status, "find the kernel in its binary");
    static_shared_bytes_ =
        info<cl_ulong>(clGetKernelWorkGroupInfo, kernel_.get(), device, CL_KERNEL_LOCAL_MEM_SIZE);
  }

  void launch(DeviceQueue& queue, const LaunchShape& shape,
              std::span<const RawArgument> arguments) override {
    check_launch(shape, arguments);
    enqueue({&queue}, shape, arguments);
  }

  void prepare(const LaunchShape& shape, std::span<const std::size_t> argument_sizes) override {
    const std::lock_guard lock(mutex_);
    arguments_ = placeholders(argument_sizes);
    check_launch(shape, arguments_);
    if (const std::uint64_t most = largest_block(); volume(shape.block) > most) {
      throw LaunchRefused(fmt::format("a block of {} threads is too large: the kernel allows {}",
                                      volume(shape.block), most));
    }
  }

  void submit(Destination to, const LaunchShape& shape, const void* const* values) override {
    // A cl_kernel holds one set of arguments, from when they are set until it is queued.
    const std::lock_guard lock(mutex_);
    for (std::size_t i = 0; i < arguments_.size(); ++i) arguments_[i].data = values[i];
    enqueue(to, shape, arguments_);
  }

  bool set_constant(DeviceQueue& /*queue*/, const std::string& /*name*/, MemoryHandle /*from*/,
                    std::size_t /*bytes*/) override {
    return false;
  }

  Resources resources(const LaunchShape& shape) override {
    Resources resources = compiled_;
    resources.shared_bytes = static_shared_bytes_ + shape.shared_bytes;
    return resources;
  }

 private:
  [[nodiscard]] std::uint64_t largest_block() const {
    const DeviceInfo& device = context_->info();
    // NVIDIA's runtime answers 256 for kernels that run with more, so the registers decide.
    if (device.compute_capability != 0) {
      return device.registers_per_block /
             std::max<std::uint64_t>(compiled_.registers.value_or(1), 1);
    }
    return info<std::size_t>(clGetKernelWorkGroupInfo, kernel_.get(), context_->device(),
                             CL_KERNEL_WORK_GROUP_SIZE);
  }

  // One parameter more than the arguments is the dynamic shared memory: a __local pointer.
  bool set_shared_memory(const LaunchShape& shape, std::size_t given) {
    constexpr std::size_t least_local_bytes = 4;
    return parameter_sizes_.size() == given + 1 &&
           clSetKernelArg(kernel_.get(), static_cast<cl_uint>(given),
                          std::max(shape.shared_bytes, least_local_bytes), nullptr) == CL_SUCCESS;
  }

  void check_launch(const LaunchShape& shape, std::span<const RawArgument> arguments) {
    // PoCL would not refuse this, but overrun its own memory.
    if (static_shared_bytes_ + shape.shared_bytes > context_->info().max_shared_bytes) {
      throw LaunchRefused(fmt::format("{} bytes of local memory exceed the device's {}",
                                      static_shared_bytes_ + shape.shared_bytes,
                                      context_->info().max_shared_bytes));
    }
    const bool takes_shared = set_shared_memory(shape, arguments.size());
    if (takes_shared && !shape.states_shared_bytes) {
      throw LaunchRefused(
          "the kernel's last parameter is __local, but launch.shared_bytes is not set");
    }
    check_arguments(
        std::span(parameter_sizes_).first(parameter_sizes_.size() - (takes_shared ? 1 : 0)),
        arguments);
  }

  void enqueue(Destination to, const LaunchShape& shape, std::span<const RawArgument> arguments) {
    set_shared_memory(shape, arguments.size());
    for (cl_uint i = 0; i < arguments.size(); ++i) {
      const cl_int status = clSetKernelArg(kernel_.get(), i, arguments[i].size, arguments[i].data);
      if (status == CL_SUCCESS) continue;
      throw LaunchRefused(fmt::format("the kernel's parameter {} does not take these {} bytes: {}",
                                      i + 1, arguments[i].size, describe(status)));
    }
    check_accepted(enqueue_kernel(to, kernel_.get(), shape), "launch the kernel");
  }

  std::shared_ptr<Context> context_;
  Program program_;
  Owned<cl_kernel, clReleaseKernel> kernel_;
  Resources compiled_;
  std::vector<std::size_t> parameter_sizes_;
  std::uint64_t static_shared_bytes_ = 0;
  std::mutex mutex_;
  std::vector<RawArgument> arguments_;
};

}  // namespace

std::unique_ptr<DeviceKernel> Context::load(const Binary& binary) {
  return std::make_unique<Kernel>(shared_from_this(), binary);
}

}  // namespace warptune::opencl

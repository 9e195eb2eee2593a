#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/opencl/objects.hpp"

namespace warptune::opencl {
namespace {

constexpr std::size_t least_local_bytes = 4;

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
    if (binary.local_parameters) divide_parameters(*binary.local_parameters);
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
    resources.shared_bytes = shared_bytes(shape);
    return resources;
  }

 private:
  void divide_parameters(const std::vector<std::size_t>& local) {
    for (cl_uint i = 0; i < parameter_sizes_.size(); ++i) {
      const bool is_local = std::ranges::count(local, i) > 0;
      (is_local ? local_parameters_ : passed_parameters_).push_back(i);
      if (!is_local) passed_sizes_.push_back(parameter_sizes_[i]);
    }
    is_divided_ = true;
  }

  // For a binary that does not list them: one parameter more than the arguments is __local, if it
  // takes a size without a value. That alone proves nothing, since a runtime may allow it for any.
  void guess_local_parameter(std::size_t given) {
    const bool is_local = parameter_sizes_.size() == given + 1 &&
                          clSetKernelArg(kernel_.get(), static_cast<cl_uint>(given),
                                         least_local_bytes, nullptr) == CL_SUCCESS;
    divide_parameters(is_local ? std::vector{given} : std::vector<std::size_t>());
  }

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

  // Unless the space lists a size for each __local parameter, each gets the whole.
  [[nodiscard]] std::uint64_t shared_bytes(const LaunchShape& shape) const {
    const std::size_t copies = shape.local_count > 0 ? 1 : local_parameters_.size();
    return static_shared_bytes_ + shape.shared_bytes * std::max<std::size_t>(copies, 1);
  }

  void check_launch(const LaunchShape& shape, std::span<const RawArgument> arguments) {
    if (!is_divided_) guess_local_parameter(arguments.size());
    // PoCL would not refuse this, but overrun its own memory.
    if (shared_bytes(shape) > context_->info().max_shared_bytes) {
      throw LaunchRefused(fmt::format("{} bytes of local memory exceed the device's {}",
                                      shared_bytes(shape), context_->info().max_shared_bytes));
    }
    if (!local_parameters_.empty() && !shape.states_shared_bytes) {
      throw LaunchRefused(
          fmt::format("the kernel's parameter {} is __local, but launch.shared_bytes is not set",
                      local_parameters_[0] + 1));
    }
    if (shape.local_count > 0 && shape.local_count != local_parameters_.size()) {
      throw LaunchRefused(fmt::format(
          "the kernel has {} __local parameters, but launch.shared_bytes lists {} sizes",
          local_parameters_.size(), shape.local_count));
    }
    if (!local_parameters_.empty() && arguments.size() > passed_sizes_.size()) {
      throw LaunchRefused(fmt::format(
          "the kernel takes {} arguments, but is given {}. A __local parameter is no argument",
          passed_sizes_.size(), arguments.size()));
    }
    check_arguments(passed_sizes_, arguments);
  }

  void set_parameter(cl_uint index, RawArgument value) {
    const cl_int status = clSetKernelArg(kernel_.get(), index, value.size, value.data);
    if (status == CL_SUCCESS) return;
    throw LaunchRefused(fmt::format("the kernel's parameter {} does not take these {} bytes: {}",
                                    index + 1, value.size, describe(status)));
  }

  void enqueue(Destination to, const LaunchShape& shape, std::span<const RawArgument> arguments) {
    for (std::size_t i = 0; i < local_parameters_.size(); ++i) {
      const std::size_t bytes = shape.local_count > 0 ? shape.local_bytes[i] : shape.shared_bytes;
      set_parameter(local_parameters_[i], {nullptr, std::max(bytes, least_local_bytes)});
    }
    for (std::size_t i = 0; i < arguments.size(); ++i)
      set_parameter(passed_parameters_[i], arguments[i]);
    check_accepted(enqueue_kernel(to, kernel_.get(), shape), "launch the kernel");
  }

  std::shared_ptr<Context> context_;
  Program program_;
  Owned<cl_kernel, clReleaseKernel> kernel_;
  Resources compiled_;
  std::vector<std::size_t> parameter_sizes_;
  bool is_divided_ = false;
  /// By their places: those that are dynamic shared memory, and those that take the arguments.
  std::vector<cl_uint> local_parameters_;
  std::vector<cl_uint> passed_parameters_;
  std::vector<std::size_t> passed_sizes_;
  std::uint64_t static_shared_bytes_ = 0;
  std::mutex mutex_;
  std::vector<RawArgument> arguments_;
};

}  // namespace

std::unique_ptr<DeviceKernel> Context::load(const Binary& binary) {
  return std::make_unique<Kernel>(shared_from_this(), binary);
}

}  // namespace warptune::opencl

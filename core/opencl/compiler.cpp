#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "core/opencl/objects.hpp"
#include "core/opencl/opencl_backend.hpp"
#include "core/opencl/parameters.hpp"
#include "core/support/text.hpp"

namespace warptune::opencl {
namespace {

class OpenClCompiler final : public Compiler {
 public:
  explicit OpenClCompiler(DeviceInfo device) : device_(std::move(device)) {}

  [[nodiscard]] std::string identity() const override {
    cl_device_id device = device_at(device_.index);
    auto* platform = info<cl_platform_id>(clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
    return std::string(trim(text_info(clGetPlatformInfo, platform, CL_PLATFORM_VERSION)));
  }

  void warm_up() override {
    if (!context_) context_.emplace(device_);
  }

  Compilation compile(const CompileRequest& request) override {
    warm_up();
    cl_device_id device = context_->device();
    const char* source = request.source.c_str();
    const Program program(create("create a program", clCreateProgramWithSource, context_->handle(),
                                 1, &source, nullptr));

    const std::string options = options_for(request);
    const cl_int status =
        clBuildProgram(program.get(), 1, &device, options.c_str(), nullptr, nullptr);
    std::string log(
        trim(text_info(clGetProgramBuildInfo, program.get(), device, CL_PROGRAM_BUILD_LOG)));
    if (status == CL_INVALID_BUILD_OPTIONS) {
      return {std::nullopt,
              fmt::format(
                  "error: OpenCL does not take the options '{}'. Its own are such as "
                  "-cl-fast-relaxed-math; give CUDA's a \"when: device.backend == 'cuda'\".\n{}",
                  join(request.options, " "), log)};
    }
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY)
      return {std::nullopt, log};
    check(status, "compile");

    const auto names =
        split(text_info(clGetProgramInfo, program.get(), CL_PROGRAM_KERNEL_NAMES), ';');
    if (std::ranges::count(names, request.function) == 0) {
      return {std::nullopt, fmt::format("error: there is no kernel '{}'. {}", request.function,
                                        suggest(request.function, names))};
    }
    return {Binary{image_of(program),
                   request.function,
                   options,
                   resources_in_ptxas_log(log, request.function),
                   parameter_sizes(*context_, program, request, options),
                   {},
                   local_parameters(program, request.function)},
            log};
  }

 private:
  [[nodiscard]] std::string options_for(const CompileRequest& request) const {
    std::vector<std::string> options = request.options;
    options.emplace_back("-cl-kernel-arg-info");
    if (device_.honours_register_cap()) options.emplace_back("-cl-nv-verbose");
    if (request.max_registers != 0)
      options.push_back(fmt::format("-cl-nv-maxrregcount={}", request.max_registers));
    return join(options, " ");
  }

  static std::string image_of(const Program& program) {
    std::string image(info<std::size_t>(clGetProgramInfo, program.get(), CL_PROGRAM_BINARY_SIZES),
                      '\0');
    char* bytes = image.data();
    check(clGetProgramInfo(program.get(), CL_PROGRAM_BINARIES, sizeof bytes,
                           static_cast<void*>(&bytes), nullptr),
          "fetch the binary");
    return image;
  }

  DeviceInfo device_;
  /// Opened on first use, since asking for the identity needs none.
  std::optional<Context> context_;
};

}  // namespace

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device) {
  return std::make_unique<OpenClCompiler>(device);
}

}  // namespace warptune::opencl

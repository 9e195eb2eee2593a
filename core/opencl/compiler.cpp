#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "core/opencl/objects.hpp"
#include "core/opencl/opencl_backend.hpp"
#include "core/support/text.hpp"

namespace warptune::opencl {
namespace {

std::size_t size_of_type(const std::string& name) {
  static const std::map<std::string, std::size_t> sizes{
      {"char", 1},  {"uchar", 1},  {"wt_u8", 1},  {"short", 2},  {"ushort", 2}, {"wt_u16", 2},
      {"half", 2},  {"int", 4},    {"uint", 4},   {"wt_u32", 4}, {"float", 4},  {"long", 8},
      {"ulong", 8}, {"wt_u64", 8}, {"wt_i64", 8}, {"double", 8}};
  if (name.ends_with('*')) return sizeof(cl_mem);
  const auto known = sizes.find(name);
  return known == sizes.end() ? 0 : known->second;
}

// Only a program that was built from source need tell its parameters' types.
std::vector<std::size_t> parameter_sizes(const Program& program, const std::string& function) {
  const Owned<cl_kernel, clReleaseKernel> kernel(
      create("inspect the kernel", clCreateKernel, program.get(), function.c_str()));
  std::vector<std::size_t> sizes(info<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS));
  for (cl_uint i = 0; i < sizes.size(); ++i) {
    std::array<char, 256> type{};
    const cl_int status = clGetKernelArgInfo(kernel.get(), i, CL_KERNEL_ARG_TYPE_NAME,
                                             type.size() - 1, type.data(), nullptr);
    if (status == CL_SUCCESS) sizes[i] = size_of_type(type.data());
  }
  return sizes;
}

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
    return {Binary{image_of(program), request.function, options,
                   resources_in_ptxas_log(log, request.function),
                   parameter_sizes(program, request.function)},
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

#include "core/opencl/parameters.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

namespace warptune::opencl {
namespace {

using OwnedKernel = Owned<cl_kernel, clReleaseKernel>;

OwnedKernel kernel_named(const Program& program, const std::string& name) {
  return OwnedKernel(create("inspect the kernel", clCreateKernel, program.get(), name.c_str()));
}

std::size_t size_of_type(const std::string& name) {
  static const std::map<std::string, std::size_t> sizes{
      {"char", 1},  {"uchar", 1},  {"wt_u8", 1},  {"short", 2},  {"ushort", 2}, {"wt_u16", 2},
      {"half", 2},  {"int", 4},    {"uint", 4},   {"wt_u32", 4}, {"float", 4},  {"long", 8},
      {"ulong", 8}, {"wt_u64", 8}, {"wt_i64", 8}, {"double", 8}};
  if (name.ends_with('*')) return sizeof(cl_mem);
  const auto known = sizes.find(name);
  return known == sizes.end() ? 0 : known->second;
}

// The standard demands that a wrong size is refused, but PoCL takes any for a typedef or a struct.
bool takes_a_wrong_size(cl_kernel kernel, cl_uint index) {
  const std::array<char, 1021> bytes{};
  return clSetKernelArg(kernel, index, bytes.size(), bytes.data()) == CL_SUCCESS ||
         clSetKernelArg(kernel, index, 1, bytes.data()) == CL_SUCCESS;
}

}  // namespace

// No call gives a type's size. So the source is built again, with an empty kernel for each type in
// doubt whose required work-group size is that size. The runtime reports it without a launch.
std::vector<std::size_t> parameter_sizes(const Context& context, const Program& program,
                                         const CompileRequest& request,
                                         const std::string& options) {
  const OwnedKernel kernel = kernel_named(program, request.function);
  std::vector<std::size_t> sizes(info<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS));
  std::string source = request.source;
  std::map<cl_uint, std::string> probes;
  for (cl_uint i = 0; i < sizes.size(); ++i) {
    std::array<char, 256> type{};
    if (clGetKernelArgInfo(kernel.get(), i, CL_KERNEL_ARG_TYPE_NAME, type.size() - 1, type.data(),
                           nullptr) != CL_SUCCESS)
      continue;
    sizes[i] = size_of_type(type.data());
    if (sizes[i] != 0 || !takes_a_wrong_size(kernel.get(), i)) continue;
    probes[i] = fmt::format("warptune_size_{}", i);
    source += fmt::format(
        "\n__kernel __attribute__((reqd_work_group_size(sizeof({}), 1, 1))) void {}(void) {{}}\n",
        type.data(), probes[i]);
  }
  if (probes.empty()) return sizes;

  cl_device_id device = context.device();
  const char* text = source.c_str();
  const Program probed(
      create("create a program", clCreateProgramWithSource, context.handle(), 1, &text, nullptr));
  // It fails for a type that has no name at the end of the source.
  if (clBuildProgram(probed.get(), 1, &device, options.c_str(), nullptr, nullptr) != CL_SUCCESS)
    return sizes;
  for (const auto& [index, name] : probes) {
    sizes[index] =
        info<std::array<std::size_t, 3>>(clGetKernelWorkGroupInfo, kernel_named(probed, name).get(),
                                         device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE)[0];
  }
  return sizes;
}

std::optional<std::vector<std::size_t>> local_parameters(const Program& program,
                                                         const std::string& function) {
  const OwnedKernel kernel = kernel_named(program, function);
  const auto count = info<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  std::vector<std::size_t> places;
  for (cl_uint i = 0; i < count; ++i) {
    cl_kernel_arg_address_qualifier space = 0;
    if (clGetKernelArgInfo(kernel.get(), i, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                           nullptr) != CL_SUCCESS)
      return std::nullopt;
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) places.push_back(i);
  }
  return places;
}

}  // namespace warptune::opencl

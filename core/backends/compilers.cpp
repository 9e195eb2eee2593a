#include "core/backends/compilers.hpp"

#include "core/cuda/cuda_backend.hpp"
#include "core/cuda/nvcc/nvcc_compiler.hpp"
#include "core/cuda/target.hpp"
#include "core/opencl/opencl_backend.hpp"

namespace warptune {

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device, CompilerHost host) {
  return device.backend == Backend::cuda ? cuda::make_compiler(device, host)
                                         : opencl::make_compiler(device);
}

Compiler& Compilers::get(CudaCompiler which) {
  std::unique_ptr<Compiler>& compiler = which == CudaCompiler::nvcc ? nvcc_ : usual_;
  if (compiler) return *compiler;
  compiler = which == CudaCompiler::nvcc ? cuda::make_nvcc_compiler(device_)
                                         : make_compiler(device_, host_);
  if (host_ == CompilerHost::worker) compiler->warm_up();
  if (device_.backend == Backend::cuda) compiler = cuda::with_target(std::move(compiler), device_);
  return *compiler;
}

}  // namespace warptune

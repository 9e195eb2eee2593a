#include "core/backends/compilers.hpp"

#include "core/cuda/nvcc/nvcc_compiler.hpp"
#include "core/cuda/target.hpp"

namespace warptune {

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device, CompilerHost host) {
  return device.traits().make_compiler(device, host);
}

Compiler& Compilers::get(CudaCompiler which) {
  std::unique_ptr<Compiler>& compiler = which == CudaCompiler::nvcc ? nvcc_ : usual_;
  if (compiler) return *compiler;
  compiler = which == CudaCompiler::nvcc ? cuda::make_nvcc_compiler(device_)
                                         : make_compiler(device_, host_);
  if (host_ == CompilerHost::worker) compiler->warm_up();
  if (device_.traits().compiles_to_ptx) compiler = cuda::with_target(std::move(compiler), device_);
  return *compiler;
}

}  // namespace warptune

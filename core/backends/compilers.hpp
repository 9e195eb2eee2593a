#pragma once

#include <memory>

#include "core/device/compiler.hpp"

namespace warptune {

/// A CUDA compiler needs no driver: the architecture in `device` is enough.
std::unique_ptr<Compiler> make_compiler(const DeviceInfo& device,
                                        CompilerHost host = CompilerHost::application);

/// A device's compilers, each opened when a request first needs it.
class Compilers {
 public:
  explicit Compilers(DeviceInfo device, CompilerHost host = CompilerHost::application)
      : device_(std::move(device)), host_(host) {}

  /// Throws Error where it is not installed.
  Compiler& get(CudaCompiler which);

 private:
  DeviceInfo device_;
  CompilerHost host_;
  std::unique_ptr<Compiler> usual_;
  std::unique_ptr<Compiler> nvcc_;
};

}  // namespace warptune

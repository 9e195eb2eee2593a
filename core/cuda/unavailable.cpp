// The CUDA back end of a build without the CUDA Toolkit.

#include "core/cuda/cuda_backend.hpp"

namespace warptune::cuda {
namespace {

[[noreturn]] void refuse() {
  throw Error("this warptune was built without the CUDA Toolkit");
}

}  // namespace

std::vector<DeviceInfo> list_devices() {
  refuse();
}

std::shared_ptr<DeviceContext> open_device(const DeviceInfo& /*device*/) {
  refuse();
}

std::unique_ptr<Compiler> make_compiler(const DeviceInfo& /*device*/, CompilerHost /*host*/) {
  refuse();
}

std::shared_ptr<DeviceContext> adopt_context(void* /*handle*/) {
  refuse();
}

std::optional<std::string> why_nvrtc_is_too_new(const DeviceInfo& /*device*/) {
  return std::nullopt;
}

void* current_context() {
  return nullptr;
}

}  // namespace warptune::cuda

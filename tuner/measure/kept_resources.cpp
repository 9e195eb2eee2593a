#include "tuner/measure/kept_resources.hpp"

#include "core/support/hash.hpp"

namespace warptune {

std::shared_ptr<DeviceKernel> KeptResources::load(const Binary& binary) {
  constexpr std::size_t most_kernels = 1024;
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  const std::string key =
      Digester().add(binary.image).add(binary.symbol).add(binary.load_options).finish();
  if (const auto kept = kernels_.find(key); kept != kernels_.end()) return kept->second;
  std::shared_ptr<DeviceKernel> kernel = context_.load(binary);
  if (!kernel->has_state() && kernels_.size() < most_kernels &&
      bytes_ + binary.image.size() <= most_bytes) {
    kernels_[key] = kernel;
    bytes_ += binary.image.size();
  }
  return kernel;
}

}  // namespace warptune

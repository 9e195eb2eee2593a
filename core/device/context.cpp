#include "core/device/context.hpp"

#include <fmt/core.h>

namespace warptune {

void check_arguments(std::span<const std::size_t> parameter_sizes,
                     std::span<const RawArgument> arguments) {
  if (arguments.size() != parameter_sizes.size()) {
    throw LaunchRefused(fmt::format("the kernel takes {} arguments, but is given {}",
                                    parameter_sizes.size(), arguments.size()));
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (parameter_sizes[i] == 0 || parameter_sizes[i] == arguments[i].size) continue;
    throw LaunchRefused(fmt::format("the kernel's parameter {} has {} bytes, but is given {}",
                                    i + 1, parameter_sizes[i], arguments[i].size));
  }
}

std::vector<RawArgument> placeholders(std::span<const std::size_t> sizes) {
  std::vector<RawArgument> arguments;
  for (const std::size_t size : sizes) arguments.push_back({nullptr, size});
  return arguments;
}

void upload(DeviceQueue& queue, Address to, std::string_view bytes) {
  queue.write(to, bytes.data(), bytes.size());
  queue.synchronize();
}

std::string download(DeviceQueue& queue, Address from, std::size_t bytes) {
  std::string contents(bytes, '\0');
  queue.read(contents.data(), from, bytes);
  queue.synchronize();
  return contents;
}

std::uint64_t DeviceKernel::resident_blocks(const LaunchShape& /*shape*/) {
  throw LaunchRefused("only CUDA tells a kernel's occupancy");
}

std::uint64_t DeviceKernel::resident_clusters(const LaunchShape& /*shape*/) {
  throw LaunchRefused("only CUDA has clusters");
}

std::unique_ptr<DeviceTexture> DeviceContext::make_texture(DeviceQueue& /*queue*/,
                                                           const TextureLayout& /*layout*/,
                                                           MemoryHandle /*memory*/) {
  throw LaunchRefused("only CUDA has texture objects");
}

TensorMap DeviceContext::encode_tensor_map(const TensorMapLayout& /*layout*/,
                                           MemoryHandle /*memory*/) const {
  throw LaunchRefused("only CUDA has tensor maps");
}

}  // namespace warptune

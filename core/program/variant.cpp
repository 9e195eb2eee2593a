#include "core/program/variant.hpp"

#include <fmt/core.h>

namespace warptune {

void Variant::set_constant(DeviceQueue& queue, std::size_t index, MemoryHandle memory,
                           std::size_t bytes) {
  const bool is_variable = kernel_->set_constant(queue, specs_[index].name, memory, bytes);
  if (is_variable || specs_[index].is_parameter()) return;
  constant_parameters_.resize(specs_.size());
  constant_parameters_[index] = memory;
}

DeviceVariable* Variant::variable(std::size_t index, std::size_t bytes) {
  const ArgumentSpec& spec = specs_[index];
  const auto [known, is_new] = variables_.try_emplace(index);
  if (is_new) known->second = kernel_->find_variable(spec.name, bytes);
  DeviceVariable* variable = known->second.get();
  // A buffer may fill the start of its variable, but a shorter value is of another type.
  if (variable != nullptr && !spec.buffer && variable->bytes() != bytes) {
    throw LaunchRefused(fmt::format("'{}' is given {} bytes, but the kernel declares {}", spec.name,
                                    bytes, variable->bytes()));
  }
  return variable;
}

void Variant::launch(DeviceQueue& queue, const LaunchShape& shape,
                     std::span<const RawArgument> arguments) {
  if (constant_parameters_.empty()) return kernel_->launch(queue, shape, arguments);
  std::vector<RawArgument> all;
  all.reserve(specs_.size());
  auto given = arguments.begin();
  for (const MemoryHandle& constant : constant_parameters_) {
    all.push_back(constant != 0 ? raw(constant) : *given++);
  }
  kernel_->launch(queue, shape, all);
}

}  // namespace warptune

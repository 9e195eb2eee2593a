#include "launcher/constants.hpp"

#include <fmt/core.h>

#include "core/support/text.hpp"
#include "launcher/arguments.hpp"

namespace warptune {

Constants::Constants(const Space& space, detail::DeviceState& device)
    : specs_(space.arguments), device_(device), tables_(specs_.size()) {
  for (std::size_t i = 0; i < specs_.size(); ++i) {
    if (is_set_as_constant(space, specs_[i])) indices_.push_back(i);
  }
}

// Waited for, so that it is there for every stream, and no graph captures the copy.
void Constants::upload(DeviceKernel& kernel, std::size_t index, const detail::MemoryState& memory) {
  DeviceQueue& queue = device_.queue();
  if (kernel.set_constant(queue, specs_[index].name, memory.handle, memory.bytes))
    queue.synchronize();
}

void Constants::set(std::string_view name, const detail::Argument& buffer) {
  std::vector<std::string> names;
  for (const std::size_t index : indices_) {
    names.push_back(specs_[index].name);
    if (names.back() != name) continue;
    const ArgumentSpec& spec = specs_[index];
    // A type that varies is not known before the launch, which checks the size.
    const bool has_fixed_type = spec.variable_type.empty();
    if (spec.type && has_fixed_type) check_elements(buffer, spec, *spec.type);
    const std::shared_ptr<detail::MemoryState>& memory = detail::Access::state(buffer);
    if (!spec.buffer && has_fixed_type && memory->bytes != spec.bytes) {
      throw InputError(fmt::format("argument '{}' ({}) has {} bytes, but is given {}", name,
                                   spec.where.describe(), spec.bytes, memory->bytes));
    }
    for (DeviceKernel* kernel : kernels_) upload(*kernel, index, *memory);
    tables_[index].memory = memory;
    tables_[index].bytes = static_cast<std::int64_t>(memory->bytes);
    return;
  }
  throw InputError(
      fmt::format("the space has no argument '{}' in constant memory, nor such an input in a "
                  "__device__ variable. {}",
                  name, suggest(name, names)));
}

void Constants::attach(DeviceKernel& kernel) {
  if (kernels_.contains(&kernel)) return;
  for (const std::size_t index : indices_) {
    if (tables_[index].memory) upload(kernel, index, *tables_[index].memory);
  }
  kernels_.insert(&kernel);
}

void Constants::refuse(std::size_t index, std::size_t bytes) const {
  throw InputError(fmt::format("call set_constant(\"{}\", ...) with {} bytes before launching",
                               specs_[index].name, bytes));
}

}  // namespace warptune

#include "launcher/variable_copies.hpp"

#include "core/space/argument_values.hpp"

namespace warptune {

VariableCopies::VariableCopies(const Space& space, const Signature& signature,
                               const Bindings& bindings, std::span<const std::size_t> bytes,
                               DeviceKernel& kernel, detail::DeviceState& device) {
  for (std::size_t place = 0; place < signature.parameters().size(); ++place) {
    const Signature::Parameter& parameter = signature.parameters()[place];
    const ArgumentSpec& spec = *parameter.spec;
    if (spec.residence == Residence::parameter || !parameter.is_passed) continue;
    const BufferSpec& buffer = space.buffers[*spec.buffer];
    if (auto variable = kernel.find_variable(spec.name, bytes[parameter.index])) {
      buffers_.push_back({std::move(variable), place, bytes[parameter.index],
                          !std::holds_alternative<PoisonFill>(buffer.fill), buffer.is_output});
    }
  }
  for (const ArgumentSpec& spec : space.arguments) {
    if (!spec.is_parameter() && !spec.buffer) add_values(space, spec, bindings, kernel, device);
  }
}

void VariableCopies::add_values(const Space& space, const ArgumentSpec& spec,
                                const Bindings& bindings, DeviceKernel& kernel,
                                detail::DeviceState& device) {
  Values values;
  std::string bytes(spec.bytes, '\0');
  for (const ArgumentPart& part : parts_set_by_space(space, spec, bindings)) {
    bytes.replace(part.offset, part.bytes.size(), part.bytes);
    auto& parts = values.parts;
    if (parts.empty() || parts.back().first + parts.back().second != part.offset)
      parts.emplace_back(part.offset, 0);
    parts.back().second += part.bytes.size();
  }
  if (values.parts.empty()) return;
  values.variable = kernel.find_variable(spec.name, spec.bytes);
  if (!values.variable) return;
  values.source = device.context->allocate(bytes.size());
  upload(device.queue(), {values.source->handle()}, bytes);
  values_.push_back(std::move(values));
}

void VariableCopies::queue_before(Destination to, const Frame& frame) const {
  for (const Buffer& buffer : buffers_) {
    if (buffer.goes_in) buffer.variable->assign(to, {frame.memory(buffer.place)}, buffer.bytes);
  }
  for (const Values& values : values_) {
    for (const auto& [offset, bytes] : values.parts) {
      values.variable->assign(to, {values.source->handle(), offset}, bytes);
    }
  }
}

void VariableCopies::queue_after(Destination to, const Frame& frame) const {
  for (const Buffer& buffer : buffers_) {
    if (buffer.comes_out) buffer.variable->fetch(to, frame.memory(buffer.place), buffer.bytes);
  }
}

}  // namespace warptune

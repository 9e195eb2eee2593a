#include "tuner/measure/converted_arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/space/argument_values.hpp"

namespace warptune {
namespace {

BufferSpec as_scratch_memory(const BufferSpec& typed) {
  BufferSpec scratch = typed;
  scratch.is_output = true;
  scratch.fill = PoisonFill{};
  scratch.tolerance.reset();
  return scratch;
}

// A right result of one or two bytes equals the poison too often, so that counts as a number. If it
// was never written, it is still wrong under one of the poisons.
bool was_left_unwritten(std::string_view element, ScalarType type, Poison poison) {
  const auto byte = static_cast<char>(poison_byte(type, poison));
  return element.find_first_not_of(byte) == std::string_view::npos &&
         (element.size() >= 4 || std::isnan(decode(element.data(), type).real()));
}

}  // namespace

ConvertedArguments::Copy::Copy(const DeviceResources& resources, const BufferSpec& typed,
                               const BufferSpec& usual_buffer, const GuardedBuffer& usual_memory,
                               std::size_t number)
    : usual_spec(usual_buffer),
      usual(usual_memory),
      spec(as_scratch_memory(typed)),
      memory(resources, spec, 0, number) {}

ConvertedArguments::ConvertedArguments(const DeviceResources& resources, const ArgumentSet& usual,
                                       std::shared_ptr<const Space> typed)
    : resources_(resources),
      usual_(usual),
      typed_(std::move(typed)),
      values_(typed_->arguments.size()) {
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const auto& index = typed_->arguments[i].buffer;
    if (!index) continue;
    const BufferSpec& usual_spec = resources.instance.space().buffers[*index];
    if (usual_spec.type == typed_->buffers[*index].type) continue;
    copies_.try_emplace(i, resources, typed_->buffers[*index], usual_spec, *usual.buffer(i),
                        *index);
  }
}

void ConvertedArguments::prepare(const Bindings& bindings) {
  raw_.clear();
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const ArgumentSpec& spec = typed_->arguments[i];
    if (!spec.is_parameter()) continue;
    if (const auto copy = copies_.find(i); copy != copies_.end()) {
      fill(copy->second, bindings);
      raw_.push_back(warptune::raw(copy->second.memory.handle()));
    } else if (spec.as<Numbers>() != nullptr) {
      values_[i] = encode_argument(spec, bindings);
      raw_.push_back({values_[i].data(), values_[i].size()});
    } else {
      raw_.push_back(usual_.raw()[raw_.size()]);
    }
  }
  resources_.queue.synchronize();
}

void ConvertedArguments::fill(Copy& copy, const Bindings& bindings) {
  copy.memory.fit(bindings);
  copy.memory.use_poison(copy.usual.poison(), false);
  copy.memory.reset();
  if (std::holds_alternative<PoisonFill>(copy.usual_spec.fill)) return;
  const ScalarType from = copy.usual_spec.type;
  const ScalarType to = copy.spec.type;
  const std::string given = copy.usual.read();
  std::string converted(copy.memory.bytes(), '\0');
  try {
    for (std::size_t i = 0; i < given.size() / size_of(from); ++i)
      encode(decode(&given[i * size_of(from)], from), to, &converted[i * size_of(to)]);
  } catch (const ValueError& error) {
    throw LaunchRefused(fmt::format("the contents of '{}' cannot be converted to {}: {}",
                                    copy.spec.name, name_of(to), error.what()));
  }
  if (!copy.original) copy.original = resources_.context.allocate(converted.size());
  upload(resources_.queue, {copy.original->handle()}, converted);
  resources_.queue.copy({copy.memory.handle()}, {copy.original->handle()}, converted.size());
}

void ConvertedArguments::restore() {
  for (const auto& [argument, copy] : copies_) {
    if (copy.usual.works_in_place())
      resources_.queue.copy({copy.memory.handle()}, {copy.original->handle()}, copy.memory.bytes());
  }
}

std::optional<Fault> ConvertedArguments::conclude() {
  for (auto& [argument, copy] : copies_) copy.memory.queue_checks();
  const std::vector<Findings> all = resources_.checks.finish();
  std::span<const Findings> findings(all);
  std::optional<Fault> gravest;
  for (auto& [argument, copy] : copies_) {
    std::optional<Fault> fault = copy.memory.judge(findings);
    if (!fault) fault = hand_back(copy);
    if (fault && (!gravest || fault->status > gravest->status)) gravest = std::move(fault);
  }
  return gravest;
}

std::optional<Fault> ConvertedArguments::hand_back(const Copy& copy) {
  const std::string left = copy.memory.read();
  if (!copy.usual_spec.is_output) {
    if (left == download(resources_.queue, {copy.original->handle()}, left.size()))
      return std::nullopt;
    return changed_input(copy.spec.name);
  }
  if (!copy.usual_spec.tolerance) return std::nullopt;
  const ScalarType from = copy.spec.type;
  const ScalarType to = copy.usual_spec.type;
  const Poison poison = copy.usual.poison();
  std::string converted(copy.usual.bytes(), static_cast<char>(poison_byte(to, poison)));
  for (std::size_t i = 0; i < left.size() / size_of(from); ++i) {
    const std::string_view element(&left[i * size_of(from)], size_of(from));
    if (!copy.original && was_left_unwritten(element, from, poison)) continue;
    try {
      encode(decode(element.data(), from), to, &converted[i * size_of(to)]);
    } catch (const ValueError& error) {
      return Fault{Status::wrong_result,
                   fmt::format("{}[{}] cannot be converted to the default's type: {}",
                               copy.spec.name, i, error.what())};
    }
  }
  upload(resources_.queue, {copy.usual.handle()}, converted);
  return std::nullopt;
}

}  // namespace warptune

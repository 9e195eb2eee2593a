#include "tuner/base/buffer_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/space/argument_values.hpp"
#include "core/space/occupancy.hpp"
#include "core/support/text.hpp"

namespace warptune {
namespace {

bool is_constant(const Space& space, const BufferSpec& buffer) {
  return std::ranges::any_of(space.arguments, [&](const ArgumentSpec& spec) {
    return spec.residence == Residence::constant && spec.buffer &&
           &space.buffers[*spec.buffer] == &buffer;
  });
}

}  // namespace

Dim3 compared_shape(const BufferSpec& buffer, const Bindings& bindings) {
  if (!buffer.compared) return {1, 1, element_count(buffer, bindings)};
  Dim3 shape{1, 1, 1};
  const std::vector<Expression>& axes = buffer.compared->shape;
  for (std::size_t i = 0; i < axes.size(); ++i)
    shape[3 - axes.size() + i] = axes[i].count(bindings);
  return shape;
}

bool knows_elements(const BufferSpec& buffer, const Bindings& bindings) {
  const auto& view = buffer.compared;
  return can_evaluate(buffer.size, bindings) &&
         (!view || (can_evaluate(view->shape, bindings) && can_evaluate(view->strides, bindings) &&
                    can_evaluate(view->offset, bindings)));
}

std::uint64_t Elements::position(std::uint64_t index) const {
  std::uint64_t at = offset;
  for (std::size_t axis = 3; axis-- > 0; index /= shape[axis]) {
    at += index % shape[axis] * strides[axis];
  }
  return at;
}

bool has_unbounded_integers(const BufferSpec& buffer) {
  const auto* random = std::get_if<RandomFill>(&buffer.fill);
  return !is_floating(buffer.type) && random != nullptr && !random->is_named;
}

Elements compared_elements(const BufferSpec& buffer, const Bindings& bindings) {
  const std::uint64_t size = element_count(buffer, bindings);
  Elements elements;
  elements.shape = compared_shape(buffer, bindings);
  const auto& view = buffer.compared;
  if (!view) return elements;

  elements.offset = view->offset.count(bindings);
  Integer last = elements.offset;
  for (std::size_t i = 0; i < view->shape.size(); ++i) {
    const std::size_t axis = 3 - view->shape.size() + i;
    elements.strides[axis] = view->strides[i].count(bindings);
    last = std::min<Integer>(last, size) +
           (Integer{elements.shape[axis]} - 1) * elements.strides[axis];
  }
  const std::uint64_t count = volume(elements.shape);
  if (count == 0 || count > size || last >= size) {
    view->strides[0].fail(
        bindings,
        count == 0
            ? "this selects no element to compare"
            : fmt::format("the compared elements reach past the {} of '{}'", size, buffer.name),
        "Check the shape, the strides and the size.");
  }
  return elements;
}

std::pair<Value, Value> random_bounds(const RandomFill& fill, ScalarType type,
                                      const Bindings& bindings) {
  if (!fill.low || !fill.high) {
    return {0, is_floating(type) ? Integer{1} : highest_of(type) + 1};
  }
  std::uint64_t unused = 0;
  encode_expression(*fill.low, bindings, part_of(type), &unused);
  if (is_floating(type)) encode_expression(*fill.high, bindings, part_of(type), &unused);
  Value low = fill.low->evaluate(bindings);
  Value high = fill.high->evaluate(bindings);
  if (!is_floating(type)) {
    if (!high.whole() || high.whole() > highest_of(type) + 1) {
      fill.high->fail(bindings,
                      fmt::format("{} is no bound for {}", high.brief_repr(), name_of(type)),
                      "Give a whole number, at most one above the type's highest.");
    }
    low = *low.whole();
    high = *high.whole();
  }
  if (is_floating(type) ? low.real() >= high.real() : low.integer() >= high.integer()) {
    fill.high->fail(bindings, fmt::format("no value lies from {} up to {}", low.str(), high.str()),
                    "The upper bound is excluded, and must be above the lower.");
  }
  return {low, high};
}

std::string computed_elements(const Instance& instance, const ComputedFill& fill, ScalarType type,
                              std::uint64_t first, std::uint64_t end) {
  Bindings bindings = instance.base();
  std::string bytes((end - first) * size_of(type), '\0');
  for (std::uint64_t i = first; i < end; ++i) {
    bindings[instance.space().index_slot()] = i;
    encode_expression(fill.element, bindings, type, &bytes[(i - first) * size_of(type)]);
  }
  return bytes;
}

std::vector<Value> expected_totals(const Instance& instance, const BufferSpec& buffer,
                                   std::size_t row) {
  const ScalarType wide = is_complex(buffer.type)      ? ScalarType::complex128
                          : is_floating(buffer.type)   ? ScalarType::float64
                          : lowest_of(buffer.type) < 0 ? ScalarType::int64
                                                       : ScalarType::uint64;
  const std::string bytes = computed_elements(instance, *buffer.expected_values, wide,
                                              row * buffer.lanes, (row + 1) * buffer.lanes);
  std::vector<Value> totals;
  for (std::size_t at = 0; at < bytes.size(); at += size_of(wide)) {
    totals.push_back(decode(&bytes[at], wide));
  }
  return totals;
}

std::string element_name(const std::string& buffer, std::uint64_t position, std::size_t lanes) {
  if (lanes == 1) return fmt::format("{}[{}]", buffer, position);
  return fmt::format("{}[{}].{}", buffer, position / lanes, "xyzw"[position % lanes]);
}

std::string number_text(const Value& number, ScalarType type) {
  if (is_complex(type)) {
    return fmt::format("({}, {})", number_text(number.list()[0], part_of(type)),
                       number_text(number.list()[1], part_of(type)));
  }
  if (!is_floating(type) || type == ScalarType::float64) return number.str();
  return fmt::format("{}", static_cast<float>(number.real()));
}

bool has_empty_outputs(const Space& space, const Bindings& bindings) {
  const auto has_elements = [&](const BufferSpec& buffer) {
    return buffer.is_output &&
           (!can_evaluate(buffer.size, bindings) || buffer.size.holds(bindings));
  };
  return std::ranges::any_of(space.buffers, &BufferSpec::is_output) &&
         std::ranges::none_of(space.buffers, has_elements);
}

std::optional<std::string> why_untunable(const Instance& instance, const Settings& config) {
  if (auto why = instance.why_unfit(config)) return why;
  return why_too_large(instance.space(), instance.device(), instance.bind(config));
}

std::optional<std::string> why_too_large(const Space& space, const DeviceInfo& device,
                                         const Bindings& bindings) {
  double total = 0;
  for (const BufferSpec& buffer : space.buffers) {
    if (!can_evaluate(buffer.size, bindings)) continue;
    const std::size_t bytes = buffer_bytes(buffer, bindings);
    const std::uint64_t most = is_constant(space, buffer)
                                   ? device.constant_bytes
                                   : device.max_buffer_bytes - 2 * guard_bytes;
    if (bytes > most) {
      return fmt::format("'{}' needs {}, and the device allows {}", buffer.name,
                         format_bytes(static_cast<double>(bytes)),
                         format_bytes(static_cast<double>(most)));
    }
    const bool keeps_original = !std::holds_alternative<PoisonFill>(buffer.fill);
    const bool keeps_expected =
        buffer.tolerance && !buffer.reduce && space.reference != Reference::none;
    const double copies = 1 + (keeps_original ? 1 : 0) + (keeps_expected ? 1 : 0);
    // The guard zones count only where there are many.
    const double zones = buffer.pointers ? 2 * guard_bytes : 0;
    total += (static_cast<double>(bytes) * copies + zones) *
             static_cast<double>(allocation_count(buffer, bindings));
  }
  if (total <= static_cast<double>(device.memory_bytes)) return std::nullopt;
  return fmt::format("the buffers and their copies for verifying need {}, and the device has {}",
                     format_bytes(total), format_bytes(static_cast<double>(device.memory_bytes)));
}

}  // namespace warptune

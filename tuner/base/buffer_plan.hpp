#pragma once

// What the space says of a buffer, worked out for one configuration. None of it needs a device.

#include <optional>
#include <string>
#include <utility>

#include "core/space/instance.hpp"

namespace warptune {

/// The length of the zones before and after a buffer.
constexpr std::size_t guard_bytes = std::size_t{64} << 10;

/// Which elements of a buffer count, with the last axis fastest.
struct Elements {
  Dim3 shape{1, 1, 0};
  Dim3 strides{0, 0, 1};
  std::uint64_t offset = 0;

  /// The position in the buffer of the element that counts as number `index`.
  [[nodiscard]] std::uint64_t position(std::uint64_t index) const;
};

/// Whether it has integers and no named fill, so that they may be wild as indices or lengths.
bool has_unbounded_integers(const BufferSpec& buffer);

/// The elements to compare. Throws InputError where they reach past the buffer.
Elements compared_elements(const BufferSpec& buffer, const Bindings& bindings);
/// Whether those are known, and do not wait for the occupancy.
bool knows_elements(const BufferSpec& buffer, const Bindings& bindings);
/// How many there are along each axis. Unless they are partial results, it needs no occupancy.
Dim3 compared_shape(const BufferSpec& buffer, const Bindings& bindings);

/// The lower bound and the excluded upper bound. Without stated ones: 0 to 1 for floats, and 0
/// to the type's highest for integers.
std::pair<Value, Value> random_bounds(const RandomFill& fill, ScalarType type,
                                      const Bindings& bindings);

/// The elements of a computed fill, from `first` up to but not including `end`.
std::string computed_elements(const Instance& instance, const ComputedFill& fill, ScalarType type,
                              std::uint64_t first, std::uint64_t end);

/// What `reference: {values: ...}` says that the partial results in allocation `row` come to, for
/// each lane. A total need not fit the type of its parts.
std::vector<Value> expected_totals(const Instance& instance, const BufferSpec& buffer,
                                   std::size_t row);

/// "out[7]", or for vectors "out[1].w".
std::string element_name(const std::string& buffer, std::uint64_t position, std::size_t lanes);
/// With no more digits than the type has.
std::string number_text(const Value& number, ScalarType type);

/// Whether there are outputs, and none has an element, so that nothing could be verified.
bool has_empty_outputs(const Space& space, const Bindings& bindings);
/// Why the configuration's launch or buffers cannot fit the device.
std::optional<std::string> why_untunable(const Instance& instance, const Settings& config);
/// The same for the buffers alone.
std::optional<std::string> why_too_large(const Space& space, const DeviceInfo& device,
                                         const Bindings& bindings);

}  // namespace warptune

#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/space/space.hpp"
#include "launcher/access.hpp"

namespace warptune {

constexpr std::size_t most_arguments = 256;

/// What one launch hands to the driver. It lives on the stack, and only what is used is written.
struct Frame {
  /// The address of each parameter's bytes.
  std::array<const void*, most_arguments> values;
  std::array<std::uint64_t, most_arguments> converted;

  /// Of a parameter that is a buffer.
  [[nodiscard]] MemoryHandle memory(std::size_t place) const {
    return *static_cast<const MemoryHandle*>(values[place]);
  }
};

/// A space's arguments as the kernel's parameters, and the checking of an application's.
class Signature {
 public:
  Signature(const Space& space, const detail::DeviceState& device);

  struct Parameter {
    /// Among the space's arguments.
    std::size_t index;
    /// Among the application's, where it is passed.
    std::size_t position;
    const ArgumentSpec* spec;
    /// Of a number or of the memory's elements. Unset for a struct or a vector.
    std::optional<ScalarType> type;
    /// OpenCL takes constant memory as a parameter, which the application does not pass.
    bool is_passed;
    /// A buffer, a table of pointers, or the memory for a tensor map.
    bool takes_memory;
    /// The same on CUDA.
    bool takes_address;
    bool takes_number;
    /// Of the type, or of one part where that is complex; 0 without a type.
    std::size_t element_size;
    bool is_floating;
    /// For an integer.
    std::int64_t lowest;
    std::uint64_t highest;
  };
  /// The kernel's, and after them the buffers for its __device__ outputs, which the driver ignores.
  [[nodiscard]] const std::vector<Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<std::size_t>& parameter_sizes() const { return sizes_; }

  /// For each of the space's arguments: the least that its memory holds, or a value's size.
  [[nodiscard]] std::vector<std::size_t> argument_bytes(const Bindings& bindings) const;

  /// Fills in the parameters that are passed, given their argument_bytes(). Allocates only to throw
  /// InputError.
  void marshal(std::span<const detail::Argument> given, std::span<const std::size_t> bytes,
               Frame& frame) const;

 private:
  [[nodiscard]] Parameter describe(std::size_t index, bool is_passed) const;
  [[noreturn]] void refuse_count(std::size_t given) const;
  const void* memory(const detail::Argument& given, const Parameter& parameter,
                     std::size_t bytes) const;

  const Space& space_;
  const detail::DeviceState& device_;
  const BackendTraits& backend_;
  std::vector<Parameter> parameters_;
  std::vector<std::size_t> sizes_;
  std::size_t passed_ = 0;
};

/// Throws InputError where the elements of this memory are not of `type`.
void check_elements(const detail::Argument& given, const ArgumentSpec& spec, ScalarType type);

/// Whether a variable gets its contents from Kernel::set_constant().
bool is_set_as_constant(const Space& space, const ArgumentSpec& spec);

}  // namespace warptune

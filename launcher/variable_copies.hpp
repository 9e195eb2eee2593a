#pragma once

#include <memory>
#include <span>
#include <vector>

#include "launcher/arguments.hpp"

namespace warptune {

/// The copies into and out of a kernel's variables that go with every launch of one problem. They
/// are queued on the launch's stream and allocate nothing, so a graph may capture them.
class VariableCopies {
 public:
  VariableCopies() = default;
  /// `bytes` is as for Signature::marshal(). `kernel` must outlive this.
  VariableCopies(const Space& space, const Signature& signature, const Bindings& bindings,
                 std::span<const std::size_t> bytes, DeviceKernel& kernel,
                 detail::DeviceState& device);

  [[nodiscard]] bool empty() const { return buffers_.empty() && values_.empty(); }
  void queue_before(Destination to, const Frame& frame) const;
  void queue_after(Destination to, const Frame& frame) const;

 private:
  /// One that the application passes: with `memory: both`, or for a __device__ output.
  struct Buffer {
    std::unique_ptr<DeviceVariable> variable;
    /// In a Frame.
    std::size_t place;
    std::size_t bytes;
    bool goes_in;
    bool comes_out;
  };
  /// Numbers that the space gives: a counter's start, or what the configuration decides. Problems
  /// that share a loaded kernel may differ in these, so they cannot be set once.
  struct Values {
    std::unique_ptr<DeviceVariable> variable;
    std::unique_ptr<DeviceMemory> source;
    /// Offsets and lengths.
    std::vector<std::pair<std::size_t, std::size_t>> parts;
  };
  void add_values(const Space& space, const ArgumentSpec& spec, const Bindings& bindings,
                  DeviceKernel& kernel, detail::DeviceState& device);

  std::vector<Buffer> buffers_;
  std::vector<Values> values_;
};

}  // namespace warptune

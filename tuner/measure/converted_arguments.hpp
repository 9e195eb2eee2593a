#pragma once

#include <map>

#include "tuner/measure/argument_set.hpp"

namespace warptune {

/// The arguments of a candidate whose parameters give them other types than the default's.
///
/// Inputs and expected outputs exist once, in the default's types, so that all candidates are held
/// to the same numbers. This launches on converted copies, and converts the outputs back, after
/// which the ArgumentSet checks them like any others.
class ConvertedArguments {
 public:
  /// `typed` is the space with the candidate's types.
  ConvertedArguments(const DeviceResources& resources, const ArgumentSet& usual,
                     std::shared_ptr<const Space> typed);

  /// After the usual ones' prepare(). Throws LaunchRefused for an input that its type cannot hold.
  void prepare(const Bindings& bindings);
  /// Gives buffers that are changed in place their first contents again.
  void restore();
  [[nodiscard]] std::span<const RawArgument> raw() const { return raw_; }
  /// Checks the copies' guard zones and inputs, and hands their outputs to the usual buffers.
  std::optional<Fault> conclude();

 private:
  struct Copy {
    Copy(const DeviceResources& resources, const BufferSpec& typed, const BufferSpec& usual_buffer,
         const GuardedBuffer& usual_memory, std::size_t number);

    const BufferSpec& usual_spec;
    const GuardedBuffer& usual;
    /// As scratch memory, of which a GuardedBuffer checks the guard zones alone.
    BufferSpec spec;
    GuardedBuffer memory;
    /// The first contents. Null for an output that starts as poison.
    std::unique_ptr<DeviceMemory> original;
  };
  void fill(Copy& copy, const Bindings& bindings);
  std::optional<Fault> hand_back(const Copy& copy);

  DeviceResources resources_;
  const ArgumentSet& usual_;
  std::shared_ptr<const Space> typed_;
  /// By argument, for those whose elements differ in type.
  std::map<std::size_t, Copy> copies_;
  std::vector<std::string> values_;
  std::vector<RawArgument> raw_;
};

}  // namespace warptune

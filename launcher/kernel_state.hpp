#pragma once

#include <atomic>
#include <mutex>

#include "core/space/argument_values.hpp"
#include "launcher/arguments.hpp"
#include "launcher/catalog.hpp"
#include "launcher/constants.hpp"
#include "launcher/kernel_loader.hpp"
#include "launcher/problem_table.hpp"
#include "launcher/tensor_maps.hpp"
#include "launcher/variable_copies.hpp"

namespace warptune::detail {

class KernelState {
 public:
  KernelState(Device device, std::shared_ptr<const Space> space, const Options& options);

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] DeviceState& open() const { return open_; }

  void launch(Destination to, const Problem& problem, std::span<const Argument> arguments);
  /// On a CUstream or a cl_command_queue.
  void launch_foreign(void* stream, const Problem& problem, std::span<const Argument> arguments);
  void prepare(const Problem& problem);
  Choice choice(const Problem& problem);
  void set_constant(std::string_view name, const Argument& buffer);

 private:
  /// All that a launch needs to know of its problem.
  struct Prepared {
    /// Null for one that was derived from another.
    std::shared_ptr<const ChoiceState> choice;
    UseCount* uses = nullptr;
    /// With the argument types of this problem and configuration.
    std::shared_ptr<const Space> space;
    std::shared_ptr<const Signature> signature;
    LaunchShape shape;
    /// Null where the grid is empty.
    DeviceKernel* kernel = nullptr;
    std::vector<std::size_t> argument_bytes;
    VariableCopies copies;
    TensorMaps tensor_maps;
    /// By a parameter's index: what the configuration decides, whatever the application passes.
    std::vector<std::pair<std::size_t, ArgumentPart>> tuned_scalars;
    /// The same for structs. It lists those with a tensor map too, since each is copied.
    std::vector<std::pair<std::size_t, std::vector<ArgumentPart>>> tuned_members;
    mutable std::atomic<bool> awaits_capture = false;
  };

  /// A launch of a dispatcher's variant, from which those at other shapes can be derived.
  struct Precedent {
    const Dispatcher* dispatcher;
    std::size_t variant;
    Shape problem;
    std::shared_ptr<const Prepared> prepared;
  };

  std::shared_ptr<const Prepared> prepared_for(const Problem& problem, bool keep);
  std::shared_ptr<const Prepared> prepare_anew(const Problem& problem);
  // new_shapes.cpp
  void note_precedent(const Catalog::Chosen& chosen, std::shared_ptr<const Prepared> prepared);
  const Precedent* find_precedent(const Dispatcher* dispatcher, std::size_t variant,
                                  std::span<const Value> problem) const;
  /// False where the problem needs all the steps.
  bool derive(const Problem& problem, Prepared& prepared);
  void launch_new(Destination to, const Problem& problem, std::span<const Argument> arguments);

  void load(const Catalog::Chosen& chosen, Prepared& prepared);
  void find_tuned_arguments(const Bindings& bindings, Prepared& prepared) const;
  void run(const Prepared& prepared, Destination to, std::span<const Argument> arguments);
  void submit_with_tensor_maps(const Prepared& prepared, Destination to,
                               std::span<const Argument> arguments, Frame& frame);
  void submit(const Prepared& prepared, Destination to, Frame& frame);
  void submit_under_lock(const Prepared& prepared, Destination to, Frame& frame);
  void capture(const Prepared& prepared, Destination to, const Frame& frame);

  Device device_;
  DeviceState& open_;
  std::shared_ptr<const Space> space_;
  bool has_default_stream_;
  std::shared_ptr<const Signature> signature_;
  /// On OpenCL, where constant memory is a parameter that set_constant() may replace.
  bool passes_constants_;

  /// For all below. A problem that `prepared_` has is launched without it.
  std::mutex mutex_;
  Catalog catalog_;
  KernelLoader loader_;
  Constants constants_;
  ProblemTable<Prepared> prepared_;
  /// For the problems whose Prepared has none.
  ProblemTable<Choice> choices_;
  std::vector<Precedent> precedents_;
  /// The positions of the dimensions that decide which binary is loaded.
  std::vector<std::size_t> compiled_dimensions_;
  Shape problem_values_;
};

}  // namespace warptune::detail

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/device/launch_shape.hpp"
#include "core/space/settings.hpp"
#include "core/space/space.hpp"

namespace warptune {

/// A configuration, as one index into each parameter's values.
using Point = std::vector<std::uint32_t>;

/// A space for one device and one problem, which fixes the parameters' values and default.
class Instance {
 public:
  /// A dimension that `problem` leaves out takes its default, or where the filters refuse that, the
  /// first value that they allow. `sibling` is the same space and device at another problem, which
  /// saves listing the parameters' values where they do not follow the problem.
  Instance(std::shared_ptr<const Space> space, DeviceInfo device, const Settings& problem,
           const Instance* sibling = nullptr);

  /// The same on another device of this identity.
  [[nodiscard]] Instance on(const DeviceInfo& like) const;

  /// With this problem's data files, and the argument types of the written default.
  [[nodiscard]] const Space& space() const { return *space_; }
  /// The same with the argument types of another configuration.
  [[nodiscard]] std::shared_ptr<const Space> space_for(const Bindings& bindings) const;
  [[nodiscard]] const DeviceInfo& device() const { return device_; }
  [[nodiscard]] const Settings& problem() const { return problem_; }
  /// For each parameter.
  [[nodiscard]] const std::vector<Value::List>& values() const { return values_; }
  /// The default as written, which may be excluded here. See default_config().
  [[nodiscard]] const Point& written_default() const { return written_default_; }

  /// The device and the problem, with the parameters' slots still to be filled.
  [[nodiscard]] const Bindings& base() const { return base_; }
  [[nodiscard]] Bindings bind(const Settings& config) const;
  [[nodiscard]] Settings config_at(const Point& point) const;

  /// The kernels that `config` uses, in the space's order.
  [[nodiscard]] std::vector<const KernelSpec*> kernels_of(const Settings& config) const;

  /// Why the space does not offer `config` here: a value that is not listed, or a constraint.
  [[nodiscard]] std::optional<std::string> why_excluded(const Settings& config) const;
  /// Why `config` cannot run on the device, as far as the space shows it without compiling.
  [[nodiscard]] std::optional<std::string> why_unfit(const Settings& config) const;

 private:
  void list_values();

  std::shared_ptr<const Space> space_;
  DeviceInfo device_;
  Settings problem_;
  Bindings base_;
  std::vector<Value::List> values_;
  Point written_default_;
};

/// Throws InputError where the space uses something that only CUDA can serve.
void refuse_cuda_feature(const Space& space);
/// Throws InputError for a device of a back end that the space's kernel is not written for.
void require_backend(const Space& space, const DeviceInfo& device);

/// An axis that is left out is 1.
Dim3 evaluate_axes(const std::vector<Expression>& axes, const Bindings& bindings);

/// A grid that is not known, as a driver's or one that waits for the occupancy, is one cluster.
LaunchShape evaluate_launch(const LaunchSpec& launch, const Bindings& bindings);

}  // namespace warptune

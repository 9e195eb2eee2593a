#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/space/instance.hpp"

namespace warptune {

/// One configuration, tried on one problem after another. It answers as an Instance would, but
/// evaluates only what follows the problem, and so takes a fraction of a microsecond.
class FixedConfig {
 public:
  /// `instance` may be for any problem. The space must outlive this.
  FixedConfig(const Space& space, const Instance& instance, const Settings& config);

  /// Whether the space offers it for these values of its dimensions, and it fits the device.
  bool fits(std::span<const Value> problem);

  // For the last problem that it did fit.
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  /// Of the last kernel that it uses.
  [[nodiscard]] const LaunchShape& launch() const { return launch_; }

 private:
  [[nodiscard]] bool is_listed(const Variable& parameter) const;
  bool launches();

  const Space& space_;
  DeviceInfo device_;
  Bindings bindings_;
  /// False where it is excluded whatever the problem.
  bool is_offered_ = true;
  // Those that follow the problem.
  std::vector<const Variable*> parameters_;
  std::vector<const Expression*> constraints_;
  /// Set where nothing of the launch but its grid follows the problem, once the rest is known.
  bool moves_grid_alone_;
  bool knows_launch_ = false;
  LaunchShape launch_;
};

}  // namespace warptune

#pragma once

#include "tuner/cli/command.hpp"
#include "tuner/run/device_group.hpp"

namespace warptune::cli {

/// The options that spread `tune` over devices, ranks or jobs.
class GroupOptions {
 public:
  void declare(OptionTable& options);

  /// `device` is the value of --device. "all" is taken from it, which leaves the default.
  [[nodiscard]] std::unique_ptr<DeviceGroup> make_group(std::string& device) const;

  /// Sets the shard, and a strategy that suits it.
  void apply(TuningOptions& options, bool strategy_was_given) const;
  /// `device` is the value of --device.
  [[nodiscard]] bool is_one_device(const std::string& device) const {
    return !mpi_ && device != "all";
  }
  /// Throws InputError where the options would share the space's search among processes.
  void refuse_to_share(const Space& space) const;

 private:
  bool mpi_ = false;
  std::string shard_;
};

}  // namespace warptune::cli

#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/project.hpp"

namespace warptune::test {

enum class Target { cpu, cuda, opencl_gpu };

/// A project on a real device. A test for a GPU is skipped, and says so, where there is none.
class DeviceTest : public ::testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  /// kernel.cu: `body` runs for each `i` below `n`, with the float arrays `out` and `in`.
  void write_kernel(const std::string& body, const std::string& before = "") const;
  /// space.yaml for that kernel: 1,000 elements in blocks of 64. `more` adds top-level keys.
  void write_space(const std::string& parameters, const std::string& more = "") const;
  /// Adds the parameter `idle_blocks` to the grid. Equal launches share one timing, so without this
  /// a run that a test means to stop may end first.
  void launch_idle_blocks() const;
  /// Defines `spin(in)`, with which a kernel hangs. On a GPU, which others may need, it ends by
  /// itself after 15 s. That takes NVIDIA's timer, so another GPU has none.
  [[nodiscard]] std::optional<std::string> spin_function() const;

  /// Runs a command on the space and this device.
  [[nodiscard]] Exit warptune(std::vector<std::string> words) const;
  /// Tunes, expects success, and returns the one run.
  Json tune(const std::vector<std::string>& options = {}) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Json query(const std::vector<std::string>& options = {}) const;

  /// A run's entries in its results file, by Kernel Tuner's key.
  static Json results_of(const Json& run);
  /// Each entry's status, as "0:ok 1:crashed".
  static std::string statuses_of(const Json& run);

  Project project;
  DeviceInfo device;
};

/// Statements with which a kernel loses time. A GPU's compiler drops a loop on a volatile local, so
/// this one decides a return that never happens.
std::string wasted_turns(const std::string& count);

std::string name_of_target(const ::testing::TestParamInfo<Target>& info);

/// Test names that start with "Gpu" get the CTest label "gpu".
#define WARPTUNE_ON_CUDA(suite) \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, ::testing::Values(Target::cuda), name_of_target)
#define WARPTUNE_ON_ALL_DEVICES(suite)                                                      \
  INSTANTIATE_TEST_SUITE_P(Cpu, suite, ::testing::Values(Target::cpu), name_of_target);     \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, ::testing::Values(Target::cuda, Target::opencl_gpu), \
                           name_of_target)

}  // namespace warptune::test

#pragma once

#include "core/space/instance.hpp"
#include "core/support/hash.hpp"
#include "core/support/subprocess.hpp"
#include "tests/record/mock_recording.hpp"

namespace warptune::test {

class RecordedSpaces : public MockRecording {
 protected:
  /// Gives the space's text.
  std::string write(const std::string& kernel, const Words& steps) {
    messages = record({"--kernel", kernel, "--source", source()}, steps).err;
    return read_file_if_present(project.path("rec/" + kernel + ".yaml")).value_or(messages);
  }

  /// A step that loads the kernels, as nvcc compiles them with these options.
  [[nodiscard]] std::string module(const Words& options = {}) const {
    const fs::path cubin = project.path(unique_token() + ".cubin");
    Words words{"/usr/bin/env", "nvcc", "-arch=sm_90", "-cubin", source(), "-o", cubin};
    words.insert(words.end(), options.begin(), options.end());
    const SubprocessEnd built = run_to_end({words});
    EXPECT_TRUE(built.succeeded) << built.output;
    return "module=" + cubin.string();
  }

  [[nodiscard]] Instance instance(const std::string& kernel, const Settings& problem = {}) const {
    return {load_space(project.path("rec/" + kernel + ".yaml")), imaginary_gpu(), problem};
  }

  static LaunchShape launch(const Instance& of, const Settings& config) {
    return evaluate_launch(of.space().kernels[0].launch, of.bind(config));
  }

  std::string messages;
};

}  // namespace warptune::test

#pragma once

#include <warptune/error.hpp>

#include "core/backends/compilers.hpp"
#include "core/cuda/toolkit.hpp"
#include "core/program/translate.hpp"
#include "tests/support/scale_space.hpp"

namespace warptune::test {

class Translation : public ScaleSpace {
 protected:
  [[nodiscard]] CompileRequest request_for(const Settings& settings) const {
    const Instance instance = load();
    return translate(instance, instance.space().kernels[0], settings);
  }
};

/// NVRTC needs no GPU, so these compile for sm_90 anywhere. WARPTUNE_TEST_NVRTC names the release
/// that CUDA_HOME must lead to.
class Nvrtc : public Translation {
 protected:
  void SetUp() override {
    const auto wanted = environment_variable("WARPTUNE_TEST_NVRTC");
    if (wanted && !is_folder(environment_variable("CUDA_HOME").value_or("")))
      GTEST_SKIP() << "skipped: scripts/install-nvrtc has not installed " << *wanted;
    try {
      compiler = make_compiler(imaginary_gpu());
    } catch (const Error& error) {
      ASSERT_FALSE(wanted) << error.what();
      GTEST_SKIP() << "skipped: " << error.what();
    }
    const std::string identity = compiler->identity();
    if (wanted) {
      ASSERT_EQ(identity, "NVRTC " + *wanted);
    }
    release = cuda::Release::of_text(identity.substr(identity.find(' ') + 1));
  }

  Compilation compile(std::string_view text, std::uint64_t cap = 0) {
    project.write("scale.cu", text);
    CompileRequest request = request_for(config(128));
    request.max_registers = cap;
    return compiler->compile(request);
  }

  std::unique_ptr<Compiler> compiler;
  cuda::Release release;
};

}  // namespace warptune::test

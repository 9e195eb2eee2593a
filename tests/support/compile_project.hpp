#pragma once

#include <nlohmann/json.hpp>
#include <warptune/error.hpp>

#include "core/backends/compilers.hpp"
#include "core/cuda/nvcc/nvcc_program.hpp"
#include "tests/support/project.hpp"

namespace warptune::test {

/// A space around the kernel `k` in k.cu, for tests that compile it and need no GPU.
class CompileProject : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      make_compiler(imaginary_gpu());
      nvcc = cuda::find_nvcc(imaginary_gpu());
    } catch (const Error& error) {
      GTEST_SKIP() << "skipped: " << error.what();
    }
  }

  void write_space(const std::string& parameters, const std::string& compile = "compiler: nvcc",
                   const std::string& function = "k") const {
    project.write("space.yaml", "kernel: {source: k.cu, function: '" + function +
                                    "'}\nparameters: {" + parameters + "}\ncompile: {" + compile +
                                    "}\nlaunch: {block: 32, grid: 1}\narguments:\n"
                                    "  - {name: out, type: float32, size: 32, access: write}\n");
  }

  [[nodiscard]] Exit run_compile(std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"warptune", "compile", project.space(), "--arch", "sm_90"});
    return project.run(options);
  }

  /// Expects that some candidate compiles.
  [[nodiscard]] Json compile(std::vector<std::string> options = {}) const {
    options.emplace_back("--json");
    const Exit exit = run_compile(options);
    EXPECT_EQ(exit.status, 0) << exit.err;
    return Json::parse(exit.out);
  }

  /// "ok compile_error ok".
  static std::string statuses_of(const Json& report) {
    std::string statuses;
    for (const Json& candidate : report.at("candidates"))
      statuses += (statuses.empty() ? "" : " ") + candidate.at("status").get<std::string>();
    return statuses;
  }

  /// Puts a shell script in nvcc's place. `before` runs ahead of each call of the real one.
  void wrap_nvcc(const std::string& before) {
    project.write("nvcc", "#!/bin/sh\n" + before + "\nexec '" + nvcc.string() + "' \"$@\"\n");
    fs::permissions(project.path("nvcc"), fs::perms::owner_all);
    project.environment.push_back("CUDACXX=" + project.path("nvcc").string());
  }

  Project project;
  fs::path nvcc;
};

}  // namespace warptune::test

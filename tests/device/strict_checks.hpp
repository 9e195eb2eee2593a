#pragma once

#include <fmt/core.h>

#include "tests/support/device_test.hpp"

namespace warptune::test {

/// In these spaces `variant` is an argument, and variant 0 is by far the slowest, and then
/// variant 2.
class StrictChecks : public DeviceTest {
 protected:
  void write(const std::string& body, const std::string& variants = "[0, 1]",
             const std::string& more = "") const {
    // On a GPU that others use too, a few microseconds drown in the noise.
    const int turns = device.is_cpu ? 240 : 4800;
    write_kernel(wasted_turns(fmt::format("{} * (variant == 0 ? 5 : variant == 2)", turns)) + body);
    project.edit("kernel.cu", "int n)", "int n, int variant)");
    write_space("variant: {values: " + variants + ", define: never}", more);
    edit(", fill: random", "");
    edit("value: n}", "value: n}\n  - {name: variant, type: int32, value: variant}");
  }
  void edit(const std::string& from, const std::string& to) const {
    project.edit("space.yaml", from, to);
  }

  /// Tunes, and keeps the warnings.
  Json tune_and_listen(const std::string& problem = "") {
    std::vector<std::string> words{"tune", "--json", "--strategy", "exhaustive"};
    if (!problem.empty()) words.push_back("--problem=" + problem);
    const Exit exit = warptune(words);
    EXPECT_EQ(exit.status, 0) << exit.err;
    warnings = exit.err;
    return Json::parse(exit.out).at("runs").at(0);
  }
  [[nodiscard]] std::string match_at(const std::string& problem) const {
    return query({"--problem", problem}).at("match");
  }

  std::string warnings;
};

}  // namespace warptune::test

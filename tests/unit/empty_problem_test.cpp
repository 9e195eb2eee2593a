// Which problems a launch may skip.

#include "core/space/empty_problem.hpp"

#include <fmt/core.h>

#include "tests/support/scale_space.hpp"

namespace warptune::test {
namespace {

class EmptyProblem : public ScaleSpace {
 protected:
  [[nodiscard]] bool is_empty(int n, const std::string& parameters, const std::string& grid,
                              const std::string& constraints = "") const {
    return has_no_work(project.instance(fmt::format(R"yaml(
kernel: {{source: scale.cu, function: scale}}
problem: {{n: [1000]}}
parameters: {{{}}}
constraints: [{}]
launch: {{block: 1, grid: "{}"}}
arguments: [{{name: out, type: float32, size: n, access: write}}]
)yaml",
                                                    parameters, constraints, grid),
                                        {{{"n", n}}}));
  }
};

TEST_F(EmptyProblem, OneForWhichAnyConfigurationHasBlocksIsNotEmpty) {
  EXPECT_FALSE(is_empty(8, "x: [16, 8, 32], y: [16, 8, 32]", "n // x", "x * y == 256"));
  EXPECT_FALSE(is_empty(16, "shift: [2, 1, 0]", "n // (16 << shift)"));
  EXPECT_FALSE(is_empty(16, "shift: [0, 1, 2]", "n // (64 >> shift)"));
  EXPECT_FALSE(is_empty(16, "wide: [true, false]", "n // (64 if wide else 16)"));
  EXPECT_FALSE(is_empty(5, "tile: [16, 32]", "ceil_div(n, tile - 22)"));
}

TEST_F(EmptyProblem, WorkThatNoConfigurationMayDoIsNotEmpty) {
  EXPECT_FALSE(is_empty(5, "tile: [64, 16]", "n // tile", "n % tile == 0"));
  EXPECT_FALSE(is_empty(5, "tile: [16, 32]", "ceil_div(n, tile - 8 * n)", "tile > 8 * n"));
}

TEST_F(EmptyProblem, NoDataAndNoInteriorAreEmptyWhateverIsAllowed) {
  EXPECT_TRUE(is_empty(0, "persistent: [false, true]", "132 if persistent else n"));
  for (const int n : {0, 3, 4})
    EXPECT_TRUE(is_empty(n, "tile: [16, 8]", "ceil_div(n - 4, tile - 4)", "tile <= n")) << n;
  EXPECT_TRUE(is_empty(1, "tile: [32, 16], steps: [1, 2]", "ceil_div(n - 2, 16 * tile - 2 * steps)",
                       "tile <= n"));
}

}  // namespace
}  // namespace warptune::test

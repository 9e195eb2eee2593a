#include "tests/launcher/simulated/simulated_cuda.hpp"

namespace warptune::test {
namespace {

TEST_F(SimulatedCuda, AMisspeltConstantOfAPlanIsNamed) {
  project.edit("kernel.cu", "WT_KERNEL",
               "#if 0\n__constant__ float table[1000];\n#endif\nWT_KERNEL");
  store(1000, 5);
  const Plan plan(project.space(), {{"n", 1000}}, options);
  const Stream queue(plan.device());
  const Buffer<float> data(plan.device(), 1000);
  const auto launch_with = [&](const char* name) {
    plan.kernel("k").launch(queue, 1, data, data, 1000,
                            Constant<float>(plan.device(), name, memory));
  };
  EXPECT_THAT(mistake_in([&] { launch_with("tabel"); }), HasSubstr("declare no 'tabel'"));
  launch_with("table");
  EXPECT_EQ(driver.last_launch().mark, 5) << "a build may leave the variable out";
}

}  // namespace
}  // namespace warptune::test

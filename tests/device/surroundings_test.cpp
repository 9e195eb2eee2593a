// A real GPU whose launches block, or whose memory is taken.

#include "core/backends/discovery.hpp"
#include "core/device/context.hpp"
#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Surroundings : public DeviceTest {
 protected:
  /// Variant 1 is the fastest by far.
  Surroundings() {
    write_kernel(
        "float x = in[i];\n"
        "for (int k = 0; k < (variant == 1 ? 0 : 5000 + variant); ++k) x = x * 0.5f + in[i];\n"
        "out[i] = x > 1e30f ? x : in[i];");
    write_space("variant: [0, 1, 2]");
  }
};

TEST_P(Surroundings, TuneFinishesUnderBlockingLaunchesAndANormalRunTimesAllAgain) {
  project.environment = {"CUDA_LAUNCH_BLOCKING=1"};
  const Exit blocked = warptune({"tune", "--json"});
  ASSERT_EQ(blocked.status, 0) << blocked.err;
  EXPECT_THAT(blocked.err, HasSubstr("without a gate"));
  EXPECT_EQ(statuses_of(Json::parse(blocked.out)["runs"][0]), "0:ok 1:ok 2:ok");

  project.environment.clear();
  const Json normal = tune();
  EXPECT_EQ(normal["measured"], 3);
  EXPECT_EQ(normal["best"]["config"]["variant"], 1);
  EXPECT_EQ(query()["retune"], false);
}

TEST_P(Surroundings, TuneFinishesWhileMostMemoryIsHeldAndANormalRunFindsTheUsualWinner) {
  constexpr std::size_t gibibyte = std::size_t{1} << 30;
  if (device.memory_bytes < 12 * gibibyte) GTEST_SKIP() << "skipped: needs a GPU of 12 GiB";
  // The fastest needs 3 GiB for its input and as much for the copy. This process leaves 3 to 4.
  project.edit("space.yaml", "size: n, fill", "size: \"3 * 2**28 if variant == 1 else n\", fill");
  const auto context = open_device(device);
  std::vector<std::unique_ptr<DeviceMemory>> held;
  EXPECT_THROW(for (;;) held.push_back(context->allocate(gibibyte)), DeviceError);
  ASSERT_GT(held.size(), 7) << "other processes hold most of the memory already";
  held.resize(held.size() - 3);
  const Json crowded = tune();
  EXPECT_EQ(statuses_of(crowded), "0:ok 1:launch_error 2:ok");
  EXPECT_THAT(results_of(crowded)["1"]["warptune_message"], HasSubstr("OUT_OF_MEMORY"));

  held.clear();
  const Json normal = tune();
  EXPECT_EQ(statuses_of(normal), "0:ok 1:ok 2:ok");
  EXPECT_EQ(normal["best"]["config"]["variant"], 1);
}

WARPTUNE_ON_CUDA(Surroundings);

}  // namespace
}  // namespace warptune::test

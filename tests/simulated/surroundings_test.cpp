// Tuning on a GPU whose launches block, whose memory is taken, that is throttled or that is shared.

#include <fmt/core.h>

#include "tests/simulated/simulated_tuning.hpp"

namespace warptune::test {
namespace {

class SimulatedSurroundings : public SimulatedTuning {
 protected:
  /// With a block of 64, the input takes 16 MiB, and its copy as much again.
  void write_space_with_a_large_candidate() const {
    write_space("[32, 64, 96]");
    project.edit("space.yaml", "name: in, type: float32, size: n",
                 "name: in, type: float32, size: \"2**22 if threads == 64 else n\"");
  }

  [[nodiscard]] std::string mark_of(const std::string& key, const std::string& mark) const {
    return results.at(key).value("warptune_" + mark, "");
  }

  const std::string second_is_fastest = "kernel=k block=64 us=2  kernel=k us=3";
};

TEST_F(SimulatedSurroundings, BlockingLaunchesAreTimedWithoutAGateAndANormalRunTimesThemAgain) {
  write_space("[32, 64, 96]", "limits: {run_seconds: 1}");
  const Json blocked = tune(second_is_fastest, {"CUDA_LAUNCH_BLOCKING=1"});
  ASSERT_EQ(statuses(), "32:ok 64:ok 96:ok");
  EXPECT_EQ(blocked["best"]["config"]["threads"], 64);
  EXPECT_THAT(warnings, HasSubstr("without a gate"));
  EXPECT_EQ(mark_of("96", "disturbed"), "no_gate");
  EXPECT_THAT(query()["reason"], AllOf(HasSubstr("re-tune"), HasSubstr("without a gate")));

  const Json normal = tune(second_is_fastest);
  EXPECT_EQ(normal["measured"], 3);
  EXPECT_LT(normal["best"]["time_ms"], blocked["best"]["time_ms"]);
  EXPECT_THAT(warnings, Not(HasSubstr("gate")));
  EXPECT_EQ(mark_of("64", "disturbed"), "");
  EXPECT_EQ(query()["retune"], false);
  EXPECT_EQ(tune(second_is_fastest)["measured"], 0);
}

// As under a profiler that is told which kernels to watch. No variable gives that away.
TEST_F(SimulatedSurroundings, LaunchesThatBlockForOneKernelAreNoticedToo) {
  write_space("[32, 64]", "limits: {run_seconds: 1}");
  tune("kernel=k block=64 us=6000 blocking  kernel=k us=7000");
  ASSERT_EQ(statuses(), "32:ok 64:ok");
  EXPECT_EQ(mark_of("64", "disturbed"), "no_gate");
}

TEST_F(SimulatedSurroundings, FinalsWithoutAGateDoNotPassTheirTimesOffAsNormal) {
  write_space("[32, 64]");
  tune(second_is_fastest);
  write_space("[32, 64, 96]");
  EXPECT_EQ(tune(second_is_fastest, {"CUDA_LAUNCH_BLOCKING=1"})["measured"], 1);
  EXPECT_EQ(tune(second_is_fastest)["measured"], 3);
}

TEST_F(SimulatedSurroundings, AHostLoopUnderBlockingLaunchesIsMarked) {
  write_host_loop("[none]");
  tune("kernel=k us=1000", {"CUDA_LAUNCH_BLOCKING=1"});
  EXPECT_EQ(mark_of("none", "disturbed"), "no_gate");
  EXPECT_EQ(tune("kernel=k us=1000")["measured"], 1);
  EXPECT_EQ(mark_of("none", "disturbed"), "");
}

TEST_F(SimulatedSurroundings, BuffersThatFitTheTotalButNotTheFreeMemoryAreTriedAgainByTheNextRun) {
  write_space_with_a_large_candidate();
  tune("free_mb=24 " + second_is_fastest);
  ASSERT_EQ(statuses(), "32:ok 64:launch_error 96:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("CUDA_ERROR_OUT_OF_MEMORY"));
  EXPECT_EQ(mark_of("64", "blame"), "surroundings");
  EXPECT_THAT(warnings, HasSubstr("outside the kernel"));

  const Json run = tune(second_is_fastest);
  EXPECT_EQ(run["measured"], 1);
  EXPECT_EQ(run["best"]["config"]["threads"], 64);
}

TEST_F(SimulatedSurroundings, AWinnerThatGetsNoMemoryStaysTheWinner) {
  write_space("[32, 64]");
  tune(second_is_fastest);
  const std::string no_memory = "kernel=k block=64 refuse=2  kernel=k us=3";
  write_space("[32, 64, 96]");
  EXPECT_EQ(tune(no_memory)["best"]["config"]["threads"], 64) << "in the finals";
  EXPECT_EQ(query()["config"]["threads"], 64);
  tune(no_memory, {}, {"--retune"});
  EXPECT_EQ(query()["config"]["threads"], 64) << "in the search";
  EXPECT_EQ(tune(second_is_fastest)["measured"], 1);
  EXPECT_EQ(statuses(), "32:ok 64:ok 96:ok");

  tune("kernel=k block=64 refuse=701  kernel=k us=3", {}, {"--retune"});
  EXPECT_NE(query()["config"]["threads"], 64) << "its own fault does retire it";
}

// A leak of tensor memory is the kernel's. A contained error, on one GPU, is the hardware's.
TEST_F(SimulatedSurroundings, Errors721And226AreRecordedAndTheRunGoesOn) {
  write_space("[32, 64, 96, 128]");
  tune("kernel=k block=64 fault=721  kernel=k block=96 fault=226  kernel=k us=3");
  ASSERT_EQ(statuses(), "32:ok 64:crashed 96:crashed 128:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("CUDA_ERROR_TENSOR_MEMORY_LEAK"));
  EXPECT_THAT(message_of("96"), HasSubstr("CUDA_ERROR_CONTAINED"));
  tune("kernel=k us=3");
  EXPECT_EQ(statuses(), "32:ok 64:crashed 96:ok 128:ok");
}

TEST_F(SimulatedSurroundings, AnErrorOfALaterCudaEndsNoRun) {
  write_space("[32, 64, 96]");
  tune("kernel=k block=64 fault=799  kernel=k us=3");
  EXPECT_EQ(statuses(), "32:ok 64:launch_error 96:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("CUDA error 799"));
}

TEST_F(SimulatedSurroundings, MpsIsWarnedOf) {
  write_space("[32]");
  tune("mps");
  EXPECT_THAT(warnings, HasSubstr("cuda:0 is shared through MPS"));
  tune("", {}, {"--retune"});
  EXPECT_THAT(warnings, Not(HasSubstr("MPS")));
}

TEST_F(SimulatedSurroundings, ThrottledTimesAreMarkedAndThoseOfAHotGpuAreTakenAgain) {
  create_folders(project.path("lib"));
  fs::copy_file(program("../lib/libtest_nvml.so"), project.path("lib/libnvidia-ml.so.1"));
  const auto tune_throttled_by = [&](int reasons) {
    return tune(second_is_fastest, {fmt::format("TEST_NVML_THROTTLING={}", reasons)});
  };
  constexpr int power_cap = 0x04;
  constexpr int heat = 0x20;
  write_space("[32, 64]");
  tune_throttled_by(heat);
  EXPECT_EQ(mark_of("32", "disturbed"), "slowdown");
  EXPECT_EQ(tune_throttled_by(power_cap)["measured"], 2);
  EXPECT_EQ(mark_of("32", "disturbed"), "power_limit");
  EXPECT_EQ(tune_throttled_by(0)["measured"], 0);
}

}  // namespace
}  // namespace warptune::test

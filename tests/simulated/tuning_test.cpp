// The timing gate, graphs, the finals, sticky errors and timeouts.

#include <algorithm>
#include <csignal>
#include <set>

#include "tests/simulated/simulated_tuning.hpp"

namespace warptune::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

using SimulatedGate = SimulatedTuning;

// A kernel this long gets no warm-up launch, behind which the host's time could hide.
TEST_F(SimulatedGate, NoHostTimeIsCounted) {
  write_space("[32]");
  tune("call_us=1000 launch_us=0  kernel=k us=6000");
  EXPECT_THAT(samples_of("32"), AllOf(Not(IsEmpty()), Each(DoubleNear(6, 1e-3))));
}

// The first launch is not gated, and the second is. A gate that stayed shut would show as a
// timeout.
TEST_F(SimulatedGate, OpensWhenALaunchBehindItIsRefused) {
  write_space("[32, 64, 96]");
  tune("kernel=k block=64 us=6000 after=1 refuse=701  kernel=k us=6000");
  EXPECT_EQ(statuses(), "32:ok 64:launch_error 96:ok");
}

TEST_F(SimulatedGate, OpensWhenAHostLoopThrows) {
  write_host_loop("[none, throws, fine]");
  tune("kernel=k us=1000");
  EXPECT_EQ(statuses(), "none:ok throws:launch_error fine:ok");
  EXPECT_THAT(message_of("throws"), HasSubstr("no luck"));
}

TEST_F(SimulatedGate, AHostLoopMayWaitForTheDeviceAndHasThePlansContextCurrent) {
  write_host_loop("[none, waits, calls_cuda]");
  tune("call_us=1000 launch_us=0  kernel=k block=64 us=300  kernel=k block=32 us=200");
  ASSERT_EQ(statuses(), "none:ok waits:ok calls_cuda:ok");
  // On a busy machine the gate's timer may end a hold early, which only ever adds to a sample.
  EXPECT_NEAR(std::ranges::min(samples_of("none")), 0.5, 1e-3);
  // After its wait, the device is idle until the host has queued the second kernel.
  EXPECT_GT(std::ranges::min(samples_of("waits")), 1.5);
}

TEST_F(SimulatedGate, IsTriedAgainAtTheProblemAfterALaunchThatBlocked) {
  write_space("[32]");
  project.edit("space.yaml", "[1000]", "[64, 32]");
  project.edit("space.yaml", "block: threads", "block: n");
  tune("call_us=1000 launch_us=0  kernel=k block=64 us=6000 blocking  kernel=k us=6000");
  const Exit later = project.run(
      {"warptune", "query", project.space(), "--device", "cuda:0", "--problem", "n=32", "--json"});
  EXPECT_NEAR(Json::parse(later.out).at("time_ms"), 6, 1e-3);
}

using SimulatedWorkers = SimulatedTuning;

TEST_F(SimulatedWorkers, OneServesProblemAfterProblemUntilACandidateRuinsIt) {
  const auto workers_for = [&](const std::string& script, const std::string& sizes) {
    write_space("[32, 64]");
    project.edit("space.yaml", "[1000]", sizes);
    fs::remove(project.path("trace"));
    tune(script + " kernel=k us=50");
    std::set<std::string> processes;
    for (const std::string& line : split(trim(read_file(project.path("trace"))), '\n'))
      processes.insert(split(line, ' ')[0]);
    return processes.size();
  };
  EXPECT_EQ(workers_for("", "[100, 200, 300]"), 1);
  EXPECT_GE(workers_for("kernel=k block=64 fault=700", "[400, 500, 600]"), 4);
  EXPECT_EQ(statuses(), "32:ok 64:crashed");
}

using SimulatedGraphs = SimulatedTuning;

// Launched one by one, these would take 7 and 6 microseconds.
TEST_F(SimulatedGraphs, ShortKernelsAreTimedWithoutTheCostOfLaunching) {
  write_space("[32, 64]");
  const Json run = tune("launch_us=4  kernel=k block=32 us=3  kernel=k block=64 us=2");
  EXPECT_NEAR(search_time_of(32), 0.003, 0.0002);
  EXPECT_NEAR(run["default"]["time_ms"], 0.003, 0.0001);
  EXPECT_NEAR(run["best"]["time_ms"], 0.002, 0.0001);
}

TEST_F(SimulatedGraphs, ALaunchThatIsRefusedInACaptureLeavesTheStreamUsable) {
  write_space("[32, 64, 96]");
  tune("kernel=k block=64 us=3 after=2 refuse=701  kernel=k us=3");
  EXPECT_EQ(statuses(), "32:ok 64:launch_error 96:ok");
  EXPECT_EQ(worker_of(96), worker_of(64));
}

using SimulatedFinals = SimulatedTuning;

TEST_F(SimulatedFinals, UnderDriftTheFasterKernelWinsThoughItWasMeasuredLast) {
  write_space("[32, 64, 96]");
  const Json run = tune(
      "drift=3  kernel=k block=32 us=1000  kernel=k block=64 us=1000  kernel=k block=96 us=960");
  ASSERT_LT(search_time_of(32), search_time_of(96)) << "the drift is too weak to mislead";
  EXPECT_EQ(run["best"]["config"]["threads"], 96);
  EXPECT_NEAR(run["speedup"], 1000.0 / 960, 0.015);
}

// From one sample to the next the drift exceeds a tie, so a fixed order would part the equal two.
TEST_F(SimulatedFinals, UnderDriftEqualKernelsTieAndASlowerOneDoesNot) {
  write_space("[32, 64, 96]");
  const Json run = tune("drift=4  kernel=k block=32 us=1060  kernel=k us=1000");
  ASSERT_GT(search_time_of(96), 1.01 * search_time_of(64)) << "the drift is too weak to mislead";
  const int winner = run["best"]["config"]["threads"];
  EXPECT_THAT(threads_of(run["ties"]), ElementsAre(winner == 64 ? 96 : 64));
  EXPECT_THAT(threads_of(run["runners_up"]), ElementsAre(32));
}

using SimulatedErrors = SimulatedTuning;

// One candidate faults in its first launch, and one in the middle of a graph.
TEST_F(SimulatedErrors, AStickyErrorReplacesTheWorkerAndTheNextCandidateIsNotBlamed) {
  write_space("[32, 64, 96, 128, 160]");
  tune("kernel=k block=64 fault=700  kernel=k block=128 us=3 after=5 fault=719  kernel=k us=3");
  ASSERT_EQ(statuses(), "32:ok 64:crashed 96:ok 128:crashed 160:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("CUDA_ERROR_ILLEGAL_ADDRESS"));
  EXPECT_THAT(message_of("128"), HasSubstr("CUDA_ERROR_LAUNCH_FAILED"));
  EXPECT_NE(worker_of(96), worker_of(64));
  EXPECT_NE(worker_of(160), worker_of(128));
}

TEST_F(SimulatedErrors, AnErrorThatIsNotStickyKeepsTheWorker) {
  write_space("[32, 64, 96]");
  tune("kernel=k block=64 refuse=701  kernel=k us=3");
  ASSERT_EQ(statuses(), "32:ok 64:launch_error 96:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES"));
  EXPECT_EQ(worker_of(96), worker_of(64));
}

using SimulatedTimeouts = SimulatedTuning;

// The fault comes only if the hang is allowed to end, and so fails a broken limit after one launch.
TEST_F(SimulatedTimeouts, TheWorkerOfAKernelThatHangsIsKilledAndTheRunGoesOn) {
  write_space("[32, 64, 96]", "limits: {run_seconds: 2}");
  tune("kernel=k block=64 hang fault=700  kernel=k us=3");
  ASSERT_EQ(statuses(), "32:ok 64:timeout 96:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("outlasted run_seconds"));
  EXPECT_NE(worker_of(96), worker_of(64));
  EXPECT_EQ(::kill(worker_of(64), 0), -1) << "the worker is still there";
}

// These seconds are virtual, so the kernel returns at once and no real timer expires.
TEST_F(SimulatedTimeouts, AKernelThatEndsIsJudgedByTheDevicesClock) {
  write_space("[32, 64, 96]", "limits: {run_seconds: 60}");
  tune("kernel=k block=64 us=61e6  kernel=k block=96 us=59e6  kernel=k us=3");
  ASSERT_EQ(statuses(), "32:ok 64:timeout 96:ok");
  EXPECT_THAT(message_of("64"), HasSubstr("run_seconds is 60"));
}

}  // namespace
}  // namespace warptune::test

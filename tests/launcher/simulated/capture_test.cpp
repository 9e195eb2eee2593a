// The launcher while the application captures its stream into a graph.

#include "tests/launcher/simulated/simulated_cuda.hpp"

namespace warptune::test {
namespace {

class SimulatedCapture : public SimulatedCuda {
 protected:
  using Executable = std::unique_ptr<CUgraphExec_st, CUresult (*)(CUgraphExec)>;

  /// Captures in CUDA's strictest mode, in which any wait or allocation invalidates the capture.
  Executable capture(const std::function<void()>& work) {
    cuda::check(api.cuStreamBeginCapture(handle(), CU_STREAM_CAPTURE_MODE_GLOBAL), "capture");
    EXPECT_NO_THROW(work());
    CUgraph graph = nullptr;
    cuda::check(api.cuStreamEndCapture(handle(), &graph), "end the capture");
    const std::unique_ptr<CUgraph_st, CUresult (*)(CUgraph)> owner(graph, api.cuGraphDestroy);
    CUgraphExec executable = nullptr;
    cuda::check(api.cuGraphInstantiateWithFlags(&executable, graph, 0), "build the graph");
    return {executable, api.cuGraphExecDestroy};
  }

  SimulatedLaunch replay(const Executable& graph) {
    cuda::check(api.cuGraphLaunch(graph.get(), handle()), "launch the graph");
    cuda::check(api.cuStreamSynchronize(handle()), "wait for the graph");
    return driver.last_run();
  }

  [[nodiscard]] CUstream handle() const { return static_cast<CUstream>(stream); }
};

// Scenario 29.
TEST_F(SimulatedCapture, AfterPrepareALaunchOnlyLaunchesAndRunsWithTheGraph) {
  store(1000, 5);
  Kernel kernel(project.space(), options);
  kernel.prepare({{"n", 777}});
  const Executable graph =
      capture([&] { EXPECT_EQ(costs_of([&] { launch(kernel, 777); }), nothing); });
  EXPECT_EQ(driver.kernels_run, 0);
  replay(graph);
  const SimulatedLaunch seen = replay(graph);
  EXPECT_EQ(driver.kernels_run, 2);
  EXPECT_EQ(std::pair(seen.mark, seen.n), std::pair(5, 777));
}

TEST_F(SimulatedCapture, AfterPrepareALaunchOnTheDevicesOwnStreamOnlyLaunchesToo) {
  store(1000, 5);
  Kernel kernel(project.space(), options);
  kernel.prepare({{"n", 777}});
  const auto launch_on_own = [&] {
    kernel.launch({{"n", 777}}, memory.data(), memory.data(), 777);
  };
  EXPECT_EQ(costs_of(launch_on_own), nothing);
  const Graph graph = kernel.device().stream().record(launch_on_own);
  EXPECT_EQ(driver.kernels_run, 1);
  graph.replay();
  EXPECT_EQ(driver.kernels_run, 2);
}

TEST_F(SimulatedCapture, TheCopyToAConstantVariableIsPartOfTheGraph) {
  put_input_in_both_memories();
  Kernel kernel(project.space(), options);
  kernel.prepare({{"n", 1000}});
  const Executable graph = capture([&] { launch(kernel, 1000); });
  for (const float value : {4.0F, 5.0F}) {
    memory[0] = value;
    EXPECT_EQ(replay(graph).constant, value);
  }
}

TEST_F(SimulatedCapture, SavingTheArgumentsWaitsForALaunchOutsideTheCapture) {
  store(1000, 5);
  options.problem_log = project.path("log");
  options.capture = true;
  Kernel kernel(project.space(), options);
  const Executable graph = capture([&] { launch(kernel, 1000); });
  EXPECT_FALSE(fs::exists(options.problem_log));
  EXPECT_EQ(replay(graph).mark, 5);
  launch(kernel, 1000);
  EXPECT_EQ(read_file(options.problem_log / find_device("cuda:0").identity() /
                      "marked/n=1000/arguments/in.bin"),
            bytes_of(memory));
  EXPECT_EQ(costs_of([&] { launch(kernel, 1000); }), nothing);
}

}  // namespace
}  // namespace warptune::test

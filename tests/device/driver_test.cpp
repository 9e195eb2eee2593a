#include <warptune/launcher.hpp>

#include "tests/support/device_test.hpp"

namespace warptune::test {
namespace {

class Drivers : public DeviceTest {
 protected:
  Drivers() {
    write_kernel("out[i] = 2 * in[i] + 0 * second_mark;");
    fs::rename(project.path("kernel.cu"), project.path("twice.cu"));
    write_kernel("out[i] = in[i] + ONE;");
    fs::copy_file(program("../lib/libtest_driver.so"), project.path("libloop.so"));
  }

  void write_loop(const std::string& parameters, const std::string& more = "") const {
    project.write("space.yaml", R"yaml(driver: libloop.so
problem: {n: [1000]}
launch: {block: 64}
kernels:
  add:
    source: kernel.cu
    function: k
    backends: [cuda, opencl]
    compile: {defines: {ONE: n // 1000}}
  twice:
    source: twice.cu
    function: k
    backends: [cuda, opencl]
    launch: {block: 32}
arguments:
  - {name: out, type: float32, size: n, access: write}
  - {name: in, type: float32, size: n}
  - {name: n, type: int32, value: n}
parameters: {)yaml" + parameters + "}\n" +
                                    more);
  }
};

TEST_P(Drivers, EachKindOfFaultIsClassedAndTheRunGoesOn) {
  write_loop(
      "fault: [none, throws, aborts, hangs, idle, overruns, complains, fine], second_mark: [0]",
      "limits: {run_seconds: 2}\nverify: {reference: driver}");
  const Json run = tune({"--strategy", "exhaustive"});
  EXPECT_EQ(statuses_of(run),
            "none,0:ok throws,0:launch_error aborts,0:crashed hangs,0:timeout idle,0:wrong_result "
            "overruns,0:out_of_bounds complains,0:wrong_result fine,0:ok");
  const Json results = results_of(run);
  EXPECT_THAT(results["throws,0"]["warptune_message"], HasSubstr("no luck"));
  EXPECT_THAT(results["hangs,0"]["warptune_message"], HasSubstr("run_seconds"));
  EXPECT_THAT(results["complains,0"]["warptune_message"], HasSubstr("I do not like it"));
  // NVIDIA's OpenCL reports one byte for a kernel that uses none.
  EXPECT_LE(results["none,0"].at("warptune_twice_shared_bytes"), 1);
}

TEST_P(Drivers, TheWinnerGetsTheStrictChecks) {
  write_kernel("out[i] = 2 * (second_mark ? fmax(in[i], 1.0f) : in[i]);");
  fs::rename(project.path("kernel.cu"), project.path("twice.cu"));
  write_kernel("out[i] = in[i] + 1;");
  write_loop("fault: [slow_run, none], second_mark: [0, 1]",
             "constraints: [(fault == 'none') == (second_mark == 1)]\nverify: {reference: driver}");
  const Json run = tune();
  EXPECT_THAT(run["rejected"].at(0)["message"], HasSubstr("negative values"));
  EXPECT_EQ(run["best"]["config"]["second_mark"], 0);
  EXPECT_THAT(run["best"]["checks"].dump(), HasSubstr(R"("negative_inputs","nearby_sizes")"));
}

TEST_P(Drivers, EachKernelCompilesForItsOwnParametersAloneAndOnlyRunIsTimed) {
  write_loop("fault: [slow_run, slow_start], second_mark: [0, 1]");
  const Json run = tune();
  EXPECT_EQ(std::pair(run["measured"], run["compiled"]), std::pair(Json(4), Json(3)));
  EXPECT_GE(run["default"]["time_ms"], 50);
  EXPECT_LT(run["best"]["time_ms"], 50);

  const Plan plan(Device(device.selector()), project.space(), {{"n", 1000}}, {project.cache()});
  EXPECT_EQ(plan.choice().match(), Match::exact);
  EXPECT_EQ(plan.choice().text("fault"), "slow_start");
  EXPECT_EQ(plan.kernel("twice").block_size(), 32);
  EXPECT_THAT(mistake_in([&] { static_cast<void>(plan.kernel("twise")); }), HasSubstr("'twice'"));
  EXPECT_THAT(mistake_in([&] { Kernel kernel(project.space()); }), HasSubstr("warptune::Plan"));
}

TEST_P(Drivers, NothingCompilesWhileALoopIsTimed) {
  write_loop("fault: [listens], second_mark: \"range(11)\"");
  EXPECT_EQ(tune({"--jobs", "1"})["counts"]["ok"], 11);
}

TEST_P(Drivers, ANewLibraryCallsForTuningAgainButTheLauncherNeedsNone) {
  write_loop("fault: [none], second_mark: [0]");
  project.edit("space.yaml", "in, type: float32", "in, type: int32");
  EXPECT_THAT(warptune({"tune"}).err, HasSubstr("takes 'in' as 32-bit floats"));
  write_loop("fault: [none], second_mark: [0]");
  tune();
  project.write("libloop.so", read_file(project.path("libloop.so")) + "rebuilt");
  EXPECT_THAT(warptune({"cache", "check"}).out, HasSubstr("driver library changed"));
  project.write("libloop.so", "not a library");
  EXPECT_THAT(warptune({"tune"}).err, HasSubstr("space.yaml:1:9: cannot load the driver"));
  fs::remove(project.path("libloop.so"));
  const Exit missing = warptune({"tune"});
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("Build the driver first"));
  EXPECT_EQ(query()["match"], "exact");
}

TEST_P(Drivers, StreamsCopyRecordAndCheckTheirBounds) {
  write_loop("fault: [none], second_mark: [0]");
  const Plan plan(Device(device.selector()), project.space(), {{"n", 1000}}, {project.cache()});
  const Stream stream(plan.device());
  const Buffer<float> values(plan.device(), 4);
  const Pinned<float> host(plan.device(), 4);
  std::ranges::fill(host.span(), 10.0F);
  const Step add = plan.kernel("add");
  const Graph twice = stream.record([&] {
    for (int i = 0; i < 2; ++i) add.launch(stream, 1, values, values, 4);
  });
  stream.zero(values);
  stream.write(values, host.span().first(1), 2);
  twice.replay();
  EXPECT_GT(stream.time([&] { twice.replay(); }), 0);
  stream.read(host.span().first(3), values, 1);
  stream.synchronize();
  EXPECT_THAT(std::vector(host.span().begin(), host.span().end()),
              ::testing::ElementsAre(4, 14, 4, 10));
  EXPECT_THAT(mistake_in([&] { stream.write(values, host.span(), 1); }), HasSubstr("do not fit"));
  EXPECT_THROW(add.launch(stream, 1, values, values), Error);
  EXPECT_THROW(add.launch(stream, 1, values, values, std::size_t{4}), Error);
}

TEST_P(Drivers, TheDevicesClockLeavesQueueingOutOrIsRefused) {
  write_loop("fault: [none, slow_to_queue, waits], second_mark: [0]", "timing: {clock: device}");
  if (device.backend != Backend::cuda) {
    const Exit exit = warptune({"tune"});
    EXPECT_EQ(exit.status, 2);
    EXPECT_THAT(exit.err, HasSubstr("timing a host loop on the device needs CUDA"));
    return;
  }
  const Json on_device = results_of(tune({"--strategy", "exhaustive"}));
  EXPECT_GT(on_device["none,0"].at("time"), 0);
  EXPECT_LT(on_device["slow_to_queue,0"].at("time"), 1);
  EXPECT_GE(on_device["waits,0"].at("time"), 2);
  project.edit("space.yaml", "clock: device", "clock: host");
  // The samples, since the finals' correction for drift may put the time a little below them all.
  const std::vector<double> on_host =
      results_of(tune({"--strategy", "exhaustive"}))["slow_to_queue,0"].at("times");
  ASSERT_FALSE(on_host.empty());
  EXPECT_GE(std::ranges::min(on_host), 1);
}

WARPTUNE_ON_ALL_DEVICES(Drivers);

using CudaDrivers = Drivers;

TEST_P(CudaDrivers, RunWithThePlansContextCurrent) {
  write_loop("fault: [none, calls_cuda], second_mark: [0]");
  EXPECT_EQ(statuses_of(tune()), "none,0:ok calls_cuda,0:ok");
}

WARPTUNE_ON_CUDA(CudaDrivers);

}  // namespace
}  // namespace warptune::test

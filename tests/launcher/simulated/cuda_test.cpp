// What the launcher asks of the CUDA driver, checked on a machine without a GPU.

#include <warptune/warptune.h>

#include "core/support/text.hpp"
#include "tests/launcher/simulated/simulated_cuda.hpp"
#include "tests/support/together.hpp"

namespace warptune::test {
namespace {

TEST_F(SimulatedCuda, TheApplicationsStreamAndPointersReachTheDriverAndNvrtcIsNeverLoaded) {
  const bool had_nvrtc = contains(read_file("/proc/self/maps"), "libnvrtc");
  store(1000, 5, 128);
  Kernel kernel(project.space(), options);
  const SimulatedLaunch seen = launch(kernel, 1000);
  EXPECT_EQ(std::tuple(seen.mark, seen.grid, seen.block, seen.n), std::tuple(5, 8U, 128U, 1000));
  EXPECT_EQ(seen.stream, stream);
  EXPECT_EQ(seen.out, std::bit_cast<std::uint64_t>(memory.data()));
  EXPECT_EQ(launch(kernel, 5000).grid, 40);
  EXPECT_EQ(driver.loads, 1);
  EXPECT_EQ(contains(read_file("/proc/self/maps"), "libnvrtc"), had_nvrtc);

  const unsigned long long address = 4096;
  kernel.launch_on(nullptr, {{"n", 1000}}, address, address, 1000);
  EXPECT_EQ(driver.last_launch().out, address);
  EXPECT_EQ(driver.last_launch().stream, nullptr);
}

TEST_F(SimulatedCuda, PointersAreCheckedAsFarAsTheirTypesTell) {
  store(1000, 5);
  Kernel kernel(project.space(), options);
  const auto refusal = [&](const auto& in) {
    return mistake_in([&] { kernel.launch({{"n", 1000}}, memory.data(), in, 1000); });
  };
  EXPECT_THAT(refusal(static_cast<double*>(nullptr)),
              HasSubstr("holds float32, but the memory holds 64-bit floats"));
  EXPECT_THAT(refusal(std::span(memory).first(999)), HasSubstr("needs 4000 bytes"));
  EXPECT_THAT(refusal(std::size_t{1000}), HasSubstr("takes a Buffer or a device pointer"));
  EXPECT_THAT(refusal(std::span(memory)), HasSubstr("no mistake"));
}

TEST_F(SimulatedCuda, ARepeatedLaunchTakesNoLockAndAllocatesNothing) {
  store(100, 2);
  store(1'000'000, 7);
  Kernel kernel(project.space(), options);
  EXPECT_THAT(costs_of([&] { launch(kernel, 100); }), Not(::testing::ContainsRegex("(^| )0 ")));
  launch(kernel, 1'000'000);
  int marks = 0;
  EXPECT_EQ(costs_of([&] {
              for (int i = 0; i < 10; ++i)
                marks += launch(kernel, i % 2 == 0 ? 100 : 1'000'000).mark;
              marks += static_cast<int>(kernel.choice({{"n", 100}}).integer("mark"));
            }),
            nothing);
  EXPECT_EQ(marks, 5 * 2 + 5 * 7 + 2);
}

TEST_F(SimulatedCuda, NorDoesOneThroughTheCApiOrARepeatedLookup) {
  store(1000, 5);
  const ScopedVariable cache("WARPTUNE_CACHE", project.cache());
  warptune_kernel* kernel = nullptr;
  ASSERT_EQ(warptune_kernel_open(nullptr, project.space().c_str(), nullptr, &kernel), WARPTUNE_OK);
  const warptune_dimension problem{"n", warptune_integer(1000)};
  const std::array arguments{warptune_memory(memory.data(), 4000),
                             warptune_memory(memory.data(), 4000), warptune_integer(1000)};
  ASSERT_EQ(warptune_kernel_prepare(kernel, &problem, 1), WARPTUNE_OK);
  EXPECT_EQ(
      costs_of([&] { warptune_kernel_launch(kernel, stream, &problem, 1, arguments.data(), 3); }),
      nothing);
  EXPECT_EQ(driver.last_launch().mark, 5);
  warptune_kernel_close(kernel);

  Lookup lookup(project.space());
  EXPECT_EQ(lookup.choice({{"n", 1000}}).grid()[0], 16);
  EXPECT_EQ(costs_of([&] {
              static_cast<void>(lookup.choice({{"n", 1000}}).integer("mark"));
            }),
            nothing);
  EXPECT_EQ(driver.loads, 1);
}

TEST_F(SimulatedCuda, AnArgumentInBothMemoriesIsCopiedBeforeEachLaunch) {
  put_input_in_both_memories();
  Kernel kernel(project.space(), options);
  EXPECT_EQ(launch(kernel, 1000).constant, 3);
  memory[0] = 4;
  EXPECT_EQ(costs_of([&] { launch(kernel, 1000); }), "0 allocations, 1 locks, 1 other calls");
  EXPECT_EQ(driver.last_launch().constant, 4);
  EXPECT_THAT([&] { launch(kernel, 2000); },
              ::testing::ThrowsMessage<Error>(HasSubstr("'table' is given 8000 bytes")));
}

TEST_F(SimulatedCuda, EachDeviceRunsItsOwnWinnerAndTheCurrentContextIsLeftAsItWas) {
  store(1000, 2);
  store(1000, 3, 64, "cuda:1");
  stream = nullptr;  // Any other stream belongs to one device.
  Kernel first(project.space(), options);
  driver.set_device(1);
  Kernel second(project.space(), options);
  EXPECT_EQ(second.device().selector(), "cuda:1");
  for (const int current : {1, -1}) {
    driver.set_device(current);
    const SimulatedLaunch on_first = launch(first, 1000);
    const SimulatedLaunch on_second = launch(second, 1000);
    EXPECT_EQ(std::tuple(on_first.device, on_first.mark, on_second.device, on_second.mark),
              std::tuple(0, 2, 1, 3));
    EXPECT_EQ(driver.current_device(), current);
  }
  EXPECT_THAT(mistake_in([] { static_cast<void>(Device::from_cuda()); }),
              HasSubstr("cudaSetDevice"));
  EXPECT_EQ(Device().selector(), "cuda:0");
  const ScopedVariable named("WARPTUNE_DEVICE", "cuda:1");
  EXPECT_EQ(Device().selector(), "cuda:1");
  EXPECT_EQ(Lookup(project.space(), options).choice({{"n", 1000}}).integer("mark"), 3);
}

TEST_F(SimulatedCuda, AnotherDeviceOfTheArchitectureLendsItsBinaryToo) {
  store(1000, 4, 64, "cuda:1");
  Kernel kernel(project.space(), options);
  EXPECT_EQ(launch(kernel, 1000).mark, 4);
  EXPECT_EQ(kernel.choice({{"n", 1000}}).match(), Match::similar_device);
}

TEST_F(SimulatedCuda, AWinnerWhoseBlockIsTooLargeForItsRegistersIsPassedOver) {
  store(1000, 4, 128);
  store(9000, 6, 64);
  driver.most_threads = 64;
  Kernel kernel(project.space(), options);
  EXPECT_EQ(launch(kernel, 1100).mark, 6);
  EXPECT_THAT(messages.of(Severity::warning),
              ::testing::ElementsAre(HasSubstr("128 threads is too large")));
}

TEST_F(SimulatedCuda, AKernelMayOutliveAResetOfItsDevice) {
  store(1000, 5);
  for (const bool reset : {false, true}) {
    Kernel kernel(project.space(), options);
    launch(kernel, 1000);
    if (reset) driver.reset_device(0);
  }
  EXPECT_EQ(driver.loads, 2);
  EXPECT_EQ(driver.unloads, 1);
}

// Scenario 28.
TEST_F(SimulatedCuda, ThreadsThatLaunchFirstTogetherCauseOneLoad) {
  store(1000, 5);
  Kernel kernel(project.space(), options);
  together([&](int) { EXPECT_EQ(launch(kernel, 1000).mark, 5); });
  EXPECT_EQ(driver.loads, 1);
  EXPECT_EQ(messages.of(Severity::info).size(), 1);
}

TEST_F(SimulatedCuda, ThreadsLaunchKnownSizesWhileOthersMeetNewOnes) {
  store(10, 2);
  store(1'000'000, 7, 128);
  Kernel kernel(project.space(), options);
  Lookup lookup(project.space(), options);
  together([&](int thread) {
    for (int i = 0; i < 200; ++i) {
      const bool is_small = (thread + i) % 2 == 0;
      const int n = (is_small ? 10 : 500'000) + (thread < 8 ? i : i % 3);
      const SimulatedLaunch seen = launch(kernel, n);
      ASSERT_EQ(seen.mark, is_small ? 2 : 7);
      ASSERT_EQ(seen.n, n);
      ASSERT_EQ(seen.grid, lookup.choice({{"n", n}}).grid()[0]);
    }
  });
  EXPECT_EQ(driver.loads, 2);
}

}  // namespace
}  // namespace warptune::test

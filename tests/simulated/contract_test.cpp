// What the simulated driver assumes of NVIDIA's. Each test runs on both, and its comment names the
// part of cuda.h or of the driver API's manual that makes the promise.

#include "tests/simulated/contract.hpp"

#include <unistd.h>

namespace warptune::test {
namespace {

// "Context Management".
TEST_P(DriverContract, EachThreadHasItsOwnCurrentContext) {
  std::jthread([&] {
    CUcontext current = context;
    CUdevice device = 0;
    EXPECT_EQ(api->cuCtxGetCurrent(&current), CUDA_SUCCESS);
    EXPECT_EQ(current, nullptr);
    EXPECT_EQ(api->cuCtxGetDevice(&device), CUDA_ERROR_INVALID_CONTEXT);
    EXPECT_EQ(api->cuCtxPushCurrent(context), CUDA_SUCCESS);
    EXPECT_EQ(api->cuCtxGetDevice(&device), CUDA_SUCCESS);
    EXPECT_EQ(api->cuCtxPopCurrent(&current), CUDA_SUCCESS);
    EXPECT_EQ(current, context);
  }).join();
}

// cuStreamWaitValue32: the comparison is cyclic, so 0xFFFFFFFF comes before 1.
TEST_P(DriverContract, AStreamWaitsForAHostWordWhileTheHostGoesOn) {
  CUstream stream = new_stream();
  const CUdeviceptr word = new_device_word();
  std::uint32_t& copy = new_host_word();
  for (const std::uint32_t start : {0U, 0xFFFFFFFFU}) {
    const auto byte = static_cast<unsigned char>(start == 0 ? 1 : 2);
    Gate gate(*this, stream, start, 1);
    run(stream, Behaviour::returns);
    delay_host();
    EXPECT_EQ(api->cuStreamQuery(stream), CUDA_ERROR_NOT_READY);
    EXPECT_FALSE(gate.is_open());
    gate.open();
    WARPTUNE_MUST(cuMemsetD8Async(word, byte, sizeof copy, stream));
    WARPTUNE_MUST(cuMemcpyDtoHAsync(&copy, word, sizeof copy, stream));
    WARPTUNE_MUST(cuStreamSynchronize(stream));
    EXPECT_EQ(copy, 0x01010101U * byte);
  }
}

// cuEventRecord: an event takes its time when the stream reaches it.
TEST_P(DriverContract, EventsCountTheHostsTimeUnlessTheyAreBehindAGate) {
  CUstream stream = new_stream();
  CUevent start = new_event();
  CUevent stop = new_event();
  WARPTUNE_MUST(cuEventRecord(start, stream));
  WARPTUNE_MUST(cuStreamSynchronize(stream));
  delay_host();
  WARPTUNE_MUST(cuEventRecord(stop, stream));
  WARPTUNE_MUST(cuStreamSynchronize(stream));
  EXPECT_GT(elapsed_ms(start, stop), 0.9 * host_delay_ms);

  Gate gate(*this, stream);
  WARPTUNE_MUST(cuEventRecord(start, stream));
  delay_host();
  run(stream, Behaviour::spins);
  WARPTUNE_MUST(cuEventRecord(stop, stream));
  gate.open();
  WARPTUNE_MUST(cuStreamSynchronize(stream));
  EXPECT_GT(elapsed_ms(start, stop), 0.9 * spin_ms);
  EXPECT_LT(elapsed_ms(start, stop), 0.5 * host_delay_ms);
}

// cuEventElapsedTime.
TEST_P(DriverContract, OnlyCompletedEventsWithTimingGiveATime) {
  CUstream stream = new_stream();
  CUevent start = new_event();
  CUevent stop = new_event();
  CUevent untimed = new_event(CU_EVENT_DISABLE_TIMING);
  float time = 0;
  WARPTUNE_MUST(cuEventRecord(start, stream));
  WARPTUNE_MUST(cuEventRecord(untimed, stream));
  WARPTUNE_MUST(cuStreamSynchronize(stream));
  EXPECT_EQ(api->cuEventElapsedTime(&time, start, stop), CUDA_ERROR_INVALID_HANDLE);
  EXPECT_EQ(api->cuEventElapsedTime(&time, start, untimed), CUDA_ERROR_INVALID_HANDLE);
  Gate gate(*this, stream);
  WARPTUNE_MUST(cuEventRecord(stop, stream));
  EXPECT_EQ(api->cuEventElapsedTime(&time, start, stop), CUDA_ERROR_NOT_READY);
  gate.open();
  WARPTUNE_MUST(cuStreamSynchronize(stream));
  EXPECT_EQ(api->cuEventElapsedTime(&time, start, stop), CUDA_SUCCESS);
}

// cuStreamWaitEvent.
TEST_P(DriverContract, AStreamWaitsForAnEventOfAnother) {
  CUstream first = new_stream();
  CUstream second = new_stream();
  CUevent reached = new_event(CU_EVENT_DISABLE_TIMING);
  Gate gate(*this, first);
  WARPTUNE_MUST(cuEventRecord(reached, first));
  WARPTUNE_MUST(cuStreamWaitEvent(second, reached, 0));
  run(second, Behaviour::returns);
  delay_host();
  EXPECT_EQ(api->cuStreamQuery(second), CUDA_ERROR_NOT_READY);
  gate.open();
  WARPTUNE_MUST(cuStreamSynchronize(second));
  EXPECT_EQ(api->cuEventQuery(reached), CUDA_SUCCESS);
}

// "Stream synchronization behavior". The timing of a host loop on the device rests on this.
TEST_P(DriverContract, TwoEventsInTheLegacyStreamEncloseTheWorkOfBlockingStreams) {
  CUstream blocking = new_stream();
  CUevent start = new_event();
  CUevent stop = new_event();
  Gate gate(*this, nullptr);
  WARPTUNE_MUST(cuEventRecord(start, nullptr));
  run(blocking, Behaviour::spins);
  delay_host();
  EXPECT_EQ(api->cuStreamQuery(blocking), CUDA_ERROR_NOT_READY);
  WARPTUNE_MUST(cuEventRecord(stop, nullptr));
  gate.open();
  WARPTUNE_MUST(cuStreamSynchronize(nullptr));
  EXPECT_GT(elapsed_ms(start, stop), 0.9 * spin_ms);
  EXPECT_LT(elapsed_ms(start, stop), 0.5 * host_delay_ms);
}

// "Stream synchronization behavior".
TEST_P(DriverContract, ANonBlockingStreamDoesNotWaitForTheLegacyStream) {
  CUstream independent = new_stream(CU_STREAM_NON_BLOCKING);
  const Gate gate(*this, nullptr);
  run(independent, Behaviour::returns);
  WARPTUNE_MUST(cuStreamSynchronize(independent));
  EXPECT_FALSE(gate.is_open());
}

// cuStreamBeginCapture and cuGraphLaunch.
TEST_P(DriverContract, CapturedWorkRunsAtEachLaunchOfItsGraphAndNotBefore) {
  CUstream stream = new_stream();
  CUevent start = new_event();
  CUevent stop = new_event();
  const CUdeviceptr word = new_device_word();
  std::uint32_t& from = new_host_word(7);
  std::uint32_t& to = new_host_word(0);
  WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  WARPTUNE_MUST(cuMemcpyHtoDAsync(word, &from, sizeof from, stream));
  for (int i = 0; i < 3; ++i) run(stream, Behaviour::spins);
  WARPTUNE_MUST(cuMemcpyDtoHAsync(&to, word, sizeof to, stream));
  CUgraphExec graph = instantiate(stream);
  WARPTUNE_MUST(cuGraphUpload(graph, stream));
  WARPTUNE_MUST(cuCtxSynchronize());
  EXPECT_EQ(to, 0);
  for (const std::uint32_t value : {8, 9}) {
    from = value;
    WARPTUNE_MUST(cuEventRecord(start, stream));
    WARPTUNE_MUST(cuGraphLaunch(graph, stream));
    WARPTUNE_MUST(cuEventRecord(stop, stream));
    WARPTUNE_MUST(cuStreamSynchronize(stream));
    EXPECT_EQ(to, value);
    EXPECT_GT(elapsed_ms(start, stop), 0.9 * 3 * spin_ms);
  }
}

// cuStreamIsCapturing and cuStreamEndCapture.
TEST_P(DriverContract, WaitingForACapturingStreamInvalidatesTheCapture) {
  CUstream stream = new_stream();
  CUstreamCaptureStatus status{};
  WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_EQ(api->cuStreamIsCapturing(nullptr, &status), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  WARPTUNE_MUST(cuStreamIsCapturing(stream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_ACTIVE);
  EXPECT_EQ(api->cuStreamSynchronize(stream), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  WARPTUNE_MUST(cuStreamIsCapturing(stream, &status));
  EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
  CUgraph graph = nullptr;
  EXPECT_EQ(api->cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  EXPECT_EQ(graph, nullptr);
  run(stream, Behaviour::returns);
  EXPECT_EQ(api->cuStreamSynchronize(stream), CUDA_SUCCESS);
}

// cuStreamIsCapturing: "the legacy stream is in an unusable state".
TEST_P(DriverContract, TheLegacyStreamIsUnusableWhileABlockingStreamCaptures) {
  CUstream stream = new_stream();
  WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  EXPECT_EQ(launch(nullptr, Behaviour::returns), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  CUgraph graph = nullptr;
  EXPECT_EQ(api->cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

// cuThreadExchangeStreamCaptureMode.
TEST_P(DriverContract, OnlyARelaxedCaptureAllowsAnAllocation) {
  CUstream stream = new_stream();
  WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
  new_device_word();
  run(stream, Behaviour::returns);
  instantiate(stream);

  WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  CUdeviceptr memory = 0;
  EXPECT_EQ(api->cuMemAlloc(&memory, 4), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CUgraph graph = nullptr;
  EXPECT_EQ(api->cuStreamEndCapture(stream, &graph), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
}

// cuLaunchKernel. Which error it gives is not promised.
TEST_P(DriverContract, ARefusedLaunchLeavesTheContextUsable) {
  CUstream stream = new_stream();
  EXPECT_NE(launch(stream, Behaviour::is_refused), CUDA_SUCCESS);
  EXPECT_EQ(launch(stream, Behaviour::returns), CUDA_SUCCESS);
  EXPECT_EQ(api->cuStreamSynchronize(stream), CUDA_SUCCESS);
}

// CUDA_ERROR_ILLEGAL_ADDRESS: "any further CUDA work will return the same error".
TEST_P(DriverContract, AnIllegalAddressIsStickyInItsProcessAlone) {
  // A forked child cannot use CUDA, and this style starts the program anew.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto fault_and_go_on = [&] {
    CUstream stream = new_stream();
    CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr memory = 0;
    const std::array results{launch(stream, Behaviour::faults), api->cuStreamSynchronize(stream),
                             api->cuStreamSynchronize(stream), launch(other, Behaviour::returns),
                             api->cuMemAlloc(&memory, 4)};
    for (const CUresult result : results) std::fprintf(stderr, "<%d>", result);
    ::_exit(0);
  };
  EXPECT_EXIT(fault_and_go_on(), ::testing::ExitedWithCode(0), "<0><700><700><700><700>");
  run(nullptr, Behaviour::returns);
  EXPECT_EQ(api->cuCtxSynchronize(), CUDA_SUCCESS);
}

// cuMemGetInfo and CUDA_ERROR_OUT_OF_MEMORY. A context takes memory itself, so the total never
// fits.
TEST_P(DriverContract, AnAllocationBeyondTheFreeMemoryFailsAndTheContextStaysUsable) {
  std::size_t free_bytes = 0;
  std::size_t total_bytes = 0;
  WARPTUNE_MUST(cuMemGetInfo(&free_bytes, &total_bytes));
  ASSERT_LT(free_bytes, total_bytes);
  CUdeviceptr memory = 0;
  EXPECT_EQ(api->cuMemAlloc(&memory, total_bytes), CUDA_ERROR_OUT_OF_MEMORY);
  run(nullptr, Behaviour::returns);
  EXPECT_EQ(api->cuCtxSynchronize(), CUDA_SUCCESS);
}

// CUDA_LAUNCH_BLOCKING, in the programming guide. The driver reads it when it starts, so this runs
// in a child.
TEST_P(DriverContract, ABlockingLaunchReturnsWhenItsKernelHasEndedAndCanStillBeCaptured) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto launch_and_exit = [&] {
    CUstream stream = new_stream();
    run(stream, Behaviour::spins);
    const CUresult after_launch = api->cuStreamQuery(stream);
    WARPTUNE_MUST(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED));
    run(stream, Behaviour::spins);
    WARPTUNE_MUST(cuGraphLaunch(instantiate(stream), stream));
    std::fprintf(stderr, "<%d><%d>", after_launch, api->cuStreamSynchronize(stream));
    ::_exit(0);
  };
  const ScopedVariable blocking("CUDA_LAUNCH_BLOCKING", "1");
  EXPECT_EXIT(launch_and_exit(), ::testing::ExitedWithCode(0), "<0><0>");
}

// No call stops a kernel, so the tuner ends the process. On a GPU this one spins for 15 s at most.
TEST_P(DriverContract, AProcessCanEndWhileItsKernelHangs) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto hang_and_exit = [&] {
    CUstream stream = new_stream();
    run(stream, Behaviour::hangs);
    delay_host();
    ::_exit(api->cuStreamQuery(stream) == CUDA_ERROR_NOT_READY ? 0 : 1);
  };
  EXPECT_EXIT(hang_and_exit(), ::testing::ExitedWithCode(0), "");
  run(nullptr, Behaviour::returns);
  EXPECT_EQ(api->cuCtxSynchronize(), CUDA_SUCCESS);
}

// The real driver comes first: once the simulated one is loaded, it answers to libcuda.so.1.
INSTANTIATE_TEST_SUITE_P(Gpu, DriverContract, ::testing::Values(DriverKind::real),
                         [](const auto&) { return "cuda"; });
INSTANTIATE_TEST_SUITE_P(Simulated, DriverContract, ::testing::Values(DriverKind::simulated),
                         [](const auto&) { return "cuda"; });

}  // namespace
}  // namespace warptune::test

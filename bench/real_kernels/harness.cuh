// What the programs of this folder share. Each includes one kernel's file, as nvcc builds it with
// the winner's options, and prints the kernel's time. It also launches the winner from the cache,
// and fails unless that writes the same bytes.
#pragma once

#include <cuda_runtime.h>
#include <warptune/warptune.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

namespace harness {

inline void require(bool holds, const char* complaint) {
  if (holds) return;
  std::fprintf(stderr, "error: %s\n", complaint);
  std::exit(1);
}
inline void succeed(cudaError_t status) {
  require(status == cudaSuccess, cudaGetErrorString(status));
}
inline void succeed(warptune_status status) {
  require(status == WARPTUNE_OK, warptune_last_error());
}

/// Lives until the program ends.
template <typename T>
struct Array {
  template <typename Distribution>
  Array(size_t count, Distribution distribution) : bytes(count * sizeof(T)) {
    static std::minstd_rand engine;
    std::vector<T> values(count);
    for (T& value : values) value = distribution(engine);
    succeed(cudaMalloc(&data, bytes));
    succeed(cudaMemcpy(data, values.data(), bytes, cudaMemcpyHostToDevice));
  }
  explicit Array(size_t count, float low = 0, float high = 1)
      : Array(count, std::uniform_real_distribution<float>(low, high)) {}

  warptune_value value() const { return warptune_memory(data, bytes); }

  T* data = nullptr;
  size_t bytes;
};

inline warptune_dimension dimension(const char* name, int value) {
  return {name, warptune_integer(value)};
}

/// The winner in the cache, and its launch shape.
struct Winner {
  Winner(const char* space, std::vector<warptune_dimension> dimensions) : problem(dimensions) {
    succeed(cudaFree(nullptr));
    succeed(warptune_kernel_open(nullptr, space, nullptr, &kernel));
    warptune_choice* choice = nullptr;
    succeed(warptune_kernel_choice(kernel, problem.data(), problem.size(), &choice));
    require(warptune_choice_match(choice) == WARPTUNE_MATCH_EXACT, warptune_choice_reason(choice));
    succeed(warptune_choice_launch(choice, &grid.x, &block.x, &shared_bytes));
    warptune_choice_free(choice);
  }

  std::vector<warptune_dimension> problem;
  warptune_kernel* kernel = nullptr;
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
};

using Work = std::function<void(cudaStream_t)>;

// Holds the stream until the host has queued all, or for a second at most.
__global__ void gate(const volatile int* is_open) {
  for (int tries = 0; *is_open == 0 && tries < 1000000; ++tries) __nanosleep(1000);
}

/// As warptune times a kernel: events behind a gate, after a launch that warms the caches, and a
/// short kernel as a graph of many launches. `restore` is for a kernel that works in place.
inline double time_ms(const Work& launch, const Work& restore) {
  cudaStream_t stream = nullptr;
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  volatile int* is_open = nullptr;
  succeed(cudaStreamCreate(&stream));
  succeed(cudaEventCreate(&start));
  succeed(cudaEventCreate(&stop));
  succeed(cudaMallocHost(const_cast<int**>(&is_open), sizeof(int)));
  const auto median_of = [&](int samples, const Work& work) {
    std::vector<float> times(samples);
    for (float& time : times) {
      *is_open = 0;
      gate<<<1, 1, 0, stream>>>(is_open);
      if (restore) restore(stream);
      launch(stream);
      if (restore) restore(stream);
      succeed(cudaEventRecord(start, stream));
      work(stream);
      succeed(cudaEventRecord(stop, stream));
      *is_open = 1;
      succeed(cudaStreamSynchronize(stream));
      succeed(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(times.begin(), times.end());
    return static_cast<double>(times[samples / 2]);
  };
  const int launches =
      restore ? 1 : static_cast<int>(std::clamp(0.25 / median_of(3, launch), 1.0, 128.0));
  if (launches == 1) return median_of(31, launch);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t batch = nullptr;
  succeed(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
  for (int i = 0; i < launches; ++i) launch(stream);
  succeed(cudaStreamEndCapture(stream, &graph));
  succeed(cudaGraphInstantiate(&batch, graph));
  succeed(cudaGraphUpload(batch, stream));
  return median_of(31, [&](cudaStream_t on) { succeed(cudaGraphLaunch(batch, on)); }) / launches;
}

template <typename T>
int compare_and_time(const Winner& winner, const std::vector<warptune_value>& arguments,
                     const Array<T>& output, const Work& launch, const Work& restore = {}) {
  const auto output_after = [&](const Work& work) {
    succeed(cudaMemset(output.data, 0, output.bytes));
    if (restore) restore(nullptr);
    work(nullptr);
    succeed(cudaGetLastError());
    std::vector<char> bytes(output.bytes);
    succeed(cudaMemcpy(bytes.data(), output.data, output.bytes, cudaMemcpyDeviceToHost));
    return bytes;
  };
  const std::vector<char> own = output_after(launch);
  require(own != output_after([](cudaStream_t) {}), "the kernel wrote nothing");
  const std::vector<char> cached = output_after([&](cudaStream_t stream) {
    succeed(warptune_kernel_launch(winner.kernel, stream, winner.problem.data(),
                                   winner.problem.size(), arguments.data(), arguments.size()));
  });
  require(own == cached, "the launch from the cache gave another output");
  std::printf("%.6f\n", time_ms(launch, restore));
  return 0;
}

}  // namespace harness

// The script writes this header. It names the kernel as TUNED_KERNEL, and includes its file.
#define main main_of_the_file
#include "tuned_kernel.h"
#undef main

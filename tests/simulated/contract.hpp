#pragma once

// The fixture of the contract tests. It uses the driver API alone, not the back end.

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>

#include "core/backends/compilers.hpp"
#include "core/cuda/driver.hpp"
#include "tests/support/marked_space.hpp"

namespace warptune::test {

enum class DriverKind { simulated, real };

#define WARPTUNE_CONTRACT_FUNCTIONS(X) \
  WARPTUNE_CUDA_FUNCTIONS(X) X(cuCtxSetCurrent) X(cuEventQuery) X(cuMemGetInfo) X(cuStreamQuery)

struct DriverApi {
  explicit DriverApi(const std::string& file) : library("the CUDA driver", {file}) {
#define WARPTUNE_NAME_OF(symbol) #symbol
#define WARPTUNE_FIND(function) library.require(function, WARPTUNE_NAME_OF(function));
    WARPTUNE_CONTRACT_FUNCTIONS(WARPTUNE_FIND)
#undef WARPTUNE_FIND
  }

  SharedLibrary library;
#define WARPTUNE_MEMBER(function) decltype(&::function) function = nullptr;  // NOLINT
  WARPTUNE_CONTRACT_FUNCTIONS(WARPTUNE_MEMBER)
#undef WARPTUNE_MEMBER
};

/// For a call that a test relies on. The exception fails the test.
inline void must(CUresult result, const char* call) {
  if (result != CUDA_SUCCESS) throw Error(std::string(call) + " gave " + std::to_string(result));
}
#define WARPTUNE_MUST(call) must(api->call, #call)

/// The size of its block tells the one kernel what to do, on a GPU and in the script alike.
enum class Behaviour : unsigned { returns = 1, spins, faults, hangs, is_refused = 2048 };

class DriverContract : public ::testing::TestWithParam<DriverKind> {
 protected:
  static constexpr float spin_ms = 2;
  static constexpr float host_delay_ms = 500;

  void SetUp() override {
    if (GetParam() == DriverKind::simulated) {
      const ScopedVariable variable("SIMULATED_CUDA_SCRIPT", script);
      api.emplace(program("../lib/simulated/libcuda.so.1"));
      WARPTUNE_MUST(cuInit(0));
    } else if (const std::string why = open_real_driver(); !why.empty()) {
      GTEST_SKIP() << "skipped: there is no CUDA device. " << why;
    }
    open_context();
    load_kernel();
  }

  // In reverse order, after any gate has opened. A child that has a sticky error never gets here.
  void TearDown() override {
    for (; !releases_.empty(); releases_.pop_back()) EXPECT_EQ(releases_.back()(), CUDA_SUCCESS);
  }

  /// Releases the handle when the test ends.
  template <typename Handle>
  Handle own(Handle handle, CUresult (*release)(Handle)) {
    releases_.emplace_back([=] { return release(handle); });
    return handle;
  }

  CUstream new_stream(unsigned flags = CU_STREAM_DEFAULT) {
    CUstream stream = nullptr;
    WARPTUNE_MUST(cuStreamCreate(&stream, flags));
    return own(stream, api->cuStreamDestroy);
  }
  CUevent new_event(unsigned flags = CU_EVENT_DEFAULT) {
    CUevent event = nullptr;
    WARPTUNE_MUST(cuEventCreate(&event, flags));
    return own(event, api->cuEventDestroy);
  }
  CUdeviceptr new_device_word() {
    CUdeviceptr word = 0;
    WARPTUNE_MUST(cuMemAlloc(&word, sizeof(std::uint32_t)));
    return own(word, api->cuMemFree);
  }
  std::uint32_t& new_host_word(std::uint32_t value = 0) {
    void* word = nullptr;
    WARPTUNE_MUST(cuMemHostAlloc(&word, sizeof value, CU_MEMHOSTALLOC_DEVICEMAP));
    return *static_cast<std::uint32_t*>(own(word, api->cuMemFreeHost)) = value;
  }
  /// Ends the stream's capture.
  CUgraphExec instantiate(CUstream stream) {
    CUgraph graph = nullptr;
    WARPTUNE_MUST(cuStreamEndCapture(stream, &graph));
    own(graph, api->cuGraphDestroy);
    CUgraphExec executable = nullptr;
    WARPTUNE_MUST(cuGraphInstantiateWithFlags(&executable, graph, 0));
    return own(executable, api->cuGraphExecDestroy);
  }

  CUresult launch(CUstream stream, Behaviour behaviour) {
    CUdeviceptr nowhere = 0;
    void* argument = &nowhere;
    return api->cuLaunchKernel(kernel_, 1, 1, 1, static_cast<unsigned>(behaviour), 1, 1, 0, stream,
                               &argument, nullptr);
  }
  void run(CUstream stream, Behaviour behaviour) { must(launch(stream, behaviour), "a launch"); }

  float elapsed_ms(CUevent start, CUevent stop) {
    float milliseconds = 0;
    WARPTUNE_MUST(cuEventElapsedTime(&milliseconds, start, stop));
    return milliseconds;
  }

  /// Lets at least host_delay_ms pass on the host. On the virtual clock, only calls take time.
  void delay_host() {
    if (GetParam() == DriverKind::real) {
      return std::this_thread::sleep_for(std::chrono::duration<float, std::milli>(host_delay_ms));
    }
    int version = 0;
    for (int call = 0; call < static_cast<int>(10 * host_delay_ms); ++call)
      WARPTUNE_MUST(cuDriverGetVersion(&version));
  }

  /// Makes a stream wait until a host word reaches `ticket`. The gate opens at the end of its
  /// scope, and after 10 s at the latest, so a wrong assumption cannot leave a GPU blocked.
  class Gate {
   public:
    Gate(DriverContract& test, CUstream stream, std::uint32_t start = 0, std::uint32_t ticket = 1)
        : word_(test.new_host_word(start)), ticket_(ticket), opener_([this](std::stop_token stop) {
            std::mutex mutex;
            std::unique_lock lock(mutex);
            std::condition_variable_any().wait_for(lock, std::move(stop), std::chrono::seconds(10),
                                                   [] { return false; });
            open();
          }) {
      CUdeviceptr address = 0;
      must(test.api->cuMemHostGetDevicePointer(&address, &word_, 0), "cuMemHostGetDevicePointer");
      must(test.api->cuStreamWaitValue32(stream, address, ticket, CU_STREAM_WAIT_VALUE_GEQ),
           "cuStreamWaitValue32");
    }

    void open() { std::atomic_ref(word_).store(ticket_); }
    [[nodiscard]] bool is_open() const { return std::atomic_ref(word_).load() == ticket_; }

   private:
    std::uint32_t& word_;
    std::uint32_t ticket_;
    std::jthread opener_;
  };

  std::optional<DriverApi> api;
  CUcontext context = nullptr;

 private:
  static constexpr const char* script =
      "call_us=100  kernel=k block=2 us=2000  kernel=k block=3 fault=700  kernel=k block=4 hang";
  static constexpr const char* source = R"(
__device__ unsigned long long nanoseconds() {
  unsigned long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
extern "C" __global__ void k(int* nowhere) {
  if (blockDim.x == 3) *nowhere = 1;
  const unsigned long long length = blockDim.x == 2 ? 2000000 : blockDim.x == 4 ? 15000000000 : 0;
  for (const unsigned long long start = nanoseconds(); nanoseconds() - start < length;) {}
})";

  /// Returns why there is none.
  std::string open_real_driver() {
    try {
      api.emplace("libcuda.so.1");
      void (*probe)() = nullptr;
      api->library.find(probe, "simulated_driver");
      if (probe != nullptr) return "In this process, libcuda.so.1 is the simulated driver.";
      WARPTUNE_MUST(cuInit(0));
      return {};
    } catch (const Error& error) {
      return error.what();
    }
  }

  void open_context() {
    WARPTUNE_MUST(cuDeviceGet(&device_, 0));
    WARPTUNE_MUST(cuDevicePrimaryCtxRetain(&context, device_));
    own(device_, api->cuDevicePrimaryCtxRelease);
    WARPTUNE_MUST(cuCtxSetCurrent(context));
  }

  [[nodiscard]] std::string compile() const {
    int major = 0;
    int minor = 0;
    WARPTUNE_MUST(
        cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device_));
    WARPTUNE_MUST(
        cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device_));
    DeviceInfo target = imaginary_gpu();
    target.compute_capability = 10 * major + minor;
    target.architecture = "sm_" + std::to_string(target.compute_capability);
    const Compilation compiled = make_compiler(target)->compile({source, {}, "k", {}});
    if (!compiled.binary) throw Error(compiled.log);
    return compiled.binary->image;
  }

  // The simulated driver gets the real cubin too, which shows without a GPU that it compiles.
  void load_kernel() {
    CUmodule module = nullptr;
    WARPTUNE_MUST(cuModuleLoadData(&module, compile().data()));
    WARPTUNE_MUST(cuModuleGetFunction(&kernel_, own(module, api->cuModuleUnload), "k"));
    // A first launch may load the kernel, and wait for the device to do so.
    run(nullptr, Behaviour::returns);
    WARPTUNE_MUST(cuCtxSynchronize());
  }

  CUdevice device_ = 0;
  CUfunction kernel_ = nullptr;
  std::vector<std::function<CUresult()>> releases_;
};

}  // namespace warptune::test

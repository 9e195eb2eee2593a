#pragma once

#include "core/backends/discovery.hpp"
#include "core/cuda/driver.hpp"
#include "tests/simulated/driver/probe.hpp"
#include "tests/support/costs.hpp"
#include "tests/support/marked_space.hpp"

namespace warptune::test {

/// The marked space on the simulated driver, with device 0 current and a stream of the
/// application's own.
class SimulatedCuda : public ::testing::Test {
 protected:
  SimulatedCuda() {
    write_marked_space(project);
    driver.loads = driver.unloads = driver.kernels_run = 0;
    driver.most_threads = 1024;
    driver.on_call = count_drivers_allocations;
    driver.set_device(0);
    CUstream created = nullptr;
    cuda::check(api.cuStreamCreate(&created, CU_STREAM_DEFAULT), "create a stream");
    own_stream_.reset(created);
    stream = created;
  }
  ~SimulatedCuda() override { driver.set_device(-1); }

  void store(int n, int mark, int threads = 64, const char* device = "cuda:0") const {
    const std::string image = std::string(simulated_mark_offset, '\0') + static_cast<char>(mark);
    store_winner(project.cache(), {load_space(project.space()), find_device(device), {{{"n", n}}}},
                 marked(mark, threads), Binary{image, "k", "", {}, {8, 8, 4}});
  }

  void put_input_in_both_memories() const {
    project.edit("kernel.cu", "WT_KERNEL", "__constant__ float table[1000];\nWT_KERNEL");
    project.edit("kernel.cu", "+ mark", "+ table[i]");
    project.edit("space.yaml", "name: in,", "name: table, memory: both,");
  }

  SimulatedLaunch launch(Kernel& kernel, int n) {
    kernel.launch_on(stream, {{"n", n}}, memory.data(), memory.data(), n);
    return driver.last_launch();
  }

  template <typename Action>
  std::string costs_of(Action action) const {
    const Costs before = launchers_costs();
    const int calls_before = driver.other_calls;
    action();
    const Costs after = launchers_costs();
    return std::to_string(after.allocations - before.allocations) + " allocations, " +
           std::to_string(after.locks - before.locks) + " locks, " +
           std::to_string(driver.other_calls - calls_before) + " other calls";
  }
  static constexpr std::string_view nothing = "0 allocations, 0 locks, 0 other calls";

  SimulatedDriver& driver = load_simulated_driver();
  const cuda::Driver& api = cuda::driver();
  Project project;
  Messages messages;
  Options options{.cache = project.cache(), .log = messages.callback()};
  std::vector<float> memory = std::vector<float>(1000, 3);
  void* stream = nullptr;

 private:
  // Once it is loaded, asking for libcuda.so.1 finds it before any real driver.
  static SimulatedDriver& load_simulated_driver() {
    const SharedLibrary library("the simulated driver", {program("../lib/simulated/libcuda.so.1")});
    decltype(&simulated_driver) probe = nullptr;
    library.require(probe, "simulated_driver");
    return *probe();
  }

  // The simulated driver shares this program's operator new.
  static void count_drivers_allocations(bool entering) {
    const std::uint64_t so_far = costs_so_far().allocations;
    drivers_allocations_ = entering ? drivers_allocations_ - so_far : drivers_allocations_ + so_far;
  }
  static Costs launchers_costs() {
    Costs costs = costs_so_far();
    costs.allocations -= drivers_allocations_;
    return costs;
  }

  static inline thread_local std::uint64_t drivers_allocations_ = 0;
  std::unique_ptr<CUstream_st, CUresult (*)(CUstream)> own_stream_{nullptr, api.cuStreamDestroy};
};

}  // namespace warptune::test

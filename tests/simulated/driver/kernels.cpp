// Modules and launches. No kernel is executed: a launch takes the time that the script gives it.

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "tests/simulated/driver/state.hpp"

using namespace warptune::simulated;
using warptune::test::SimulatedLaunch;

namespace {

// A hang ends by itself, so that a test of a broken time limit fails instead of blocking.
constexpr std::chrono::seconds longest_hang(20);

void trace(const CUfunc_st& function, unsigned block) {
  if (const char* const path = std::getenv("SIMULATED_CUDA_TRACE")) {
    std::ofstream(path, std::ios::app)
        << ::getpid() << ' ' << function.name << ' ' << block << '\n';
  }
}

// The rule for this launch, without the errors whose turn has not come.
KernelRule next_rule(CUfunc_st& function, unsigned block) {
  const KernelRule* const rule = state().script.find(function.name, block);
  if (rule == nullptr) return {};
  trace(function, block);
  return function.launches++ < rule->after
             ? KernelRule{.name = {}, .us = rule->us, .blocking = rule->blocking}
             : *rule;
}

Work work_of(const KernelRule& rule, const CUmod_st& module, const SimulatedLaunch& launch) {
  Work work{.kernel_us = rule.us};
  if (rule.hang) {
    work.may_start = [end = std::chrono::steady_clock::now() + longest_hang] {
      return std::chrono::steady_clock::now() >= end;
    };
  }
  work.effect = [launch, fault = rule.fault, context = module.context,
                 variable = module.variable](double end) {
    simulated_driver()->kernels_run.fetch_add(1, std::memory_order_relaxed);
    state().last_run = launch;
    state().last_run.constant = variable->front();
    if (fault == CUDA_SUCCESS || context->fault != CUDA_SUCCESS) return;
    context->fault = fault;
    context->fault_time = end;
  };
  return work;
}

void launch_kernel(CUfunc_st& function, unsigned grid, unsigned block, CUstream handle,
                   void** values) {
  const CUmod_st& module = *function.module;
  require(module.context == &current_context(), CUDA_ERROR_INVALID_CONTEXT);
  CUstream_st& stream = stream_at(handle);
  require(stream.context == module.context, CUDA_ERROR_INVALID_HANDLE);
  require(grid > 0 && block > 0 && block <= 1024, CUDA_ERROR_INVALID_VALUE);
  const KernelRule rule = next_rule(function, block);
  require(rule.refuse == CUDA_SUCCESS, rule.refuse);

  SimulatedLaunch launch{module.mark, module.context->device,  grid, block, handle, 0,
                         0,           module.variable->front()};
  if (module.mark > 0) {
    std::memcpy(&launch.out, values[0], sizeof launch.out);
    std::memcpy(&launch.n, values[2], sizeof launch.n);
  }
  Work work = work_of(rule, module, launch);
  if (!stream.capture) work.fixed_us = state().script.launch_us;
  enqueue(stream, std::move(work));
  this_thread().last_launch = launch;
  if (state().script.blocking || rule.blocking) wait_for_launch(stream);
}

}  // namespace

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call([&] {
    const auto* bytes = static_cast<const unsigned char*>(image);
    const int mark = bytes[0] != 0 ? -1 : bytes[warptune::test::simulated_mark_offset];
    require(mark != 0, CUDA_ERROR_INVALID_IMAGE);
    *module = state().modules.add({mark, &current_context()});
    ++simulated_driver()->loads;
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return call([&] {
    state().modules.remove(module);
    ++simulated_driver()->unloads;
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call([&] {
    std::list<CUfunc_st>& functions = state().modules.at(module).functions;
    functions.push_back({module, name});
    *function = &functions.back();
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module,
                           const char* /*name*/) {
  return call([&] {
    auto& variable = *state().modules.at(module).variable;
    *address = std::bit_cast<CUdeviceptr>(variable.data());
    *bytes = sizeof variable;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  return call([&] {
    const bool is_block_limit = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
    *value = is_block_limit ? simulated_driver()->most_threads.load() : 0;
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction /*function*/,
                                                     int block, size_t /*shared_bytes*/) {
  return call([&] {
    require(block > 0, CUDA_ERROR_INVALID_VALUE);
    *blocks = std::min(32, 2048 / block);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z,
                        unsigned /*shared_bytes*/, CUstream stream, void** values,
                        void** /*extra*/) {
  return uncounted_call([&] {
    launch_kernel(*function, grid_x * grid_y * grid_z, block_x * block_y * block_z, stream, values);
  });
}

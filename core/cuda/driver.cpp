#include "core/cuda/driver.hpp"

#include <fmt/core.h>

#include "core/device/context.hpp"

namespace warptune::cuda {
namespace {

// Headers of CUDA 12.0 lack these.
constexpr int error_contained = 226;
constexpr int error_tensor_memory_leak = 721;

bool poisons_context(CUresult result) {
  switch (static_cast<int>(result)) {
    case error_contained:
    case error_tensor_memory_leak:
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_NVLINK_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED: return true;
    default: return false;
  }
}

std::string describe_with(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return fmt::format("CUDA error {}", static_cast<int>(result));
  }
  return fmt::format("{} ({})", name, meaning);
}

// CUDA 13's header asks for a version of this function that came with the drivers of 12.8. The one
// before has the same signature. Any other symbol is in every driver of CUDA 12.
const char* symbol_in(const SharedLibrary& library, const char* newest) {
  if (std::string_view(newest) != "cuEventElapsedTime_v2") return newest;
  void (*present)() = nullptr;
  library.find(present, newest);
  return present != nullptr ? newest : "cuEventElapsedTime";
}

}  // namespace

Driver::Driver() : library("the NVIDIA driver", {"libcuda.so.1"}) {
#define WARPTUNE_QUOTE(symbol) #symbol
#define WARPTUNE_LOAD(function) \
  library.require(function, symbol_in(library, WARPTUNE_QUOTE(function)));
  WARPTUNE_CUDA_FUNCTIONS(WARPTUNE_LOAD)
#undef WARPTUNE_LOAD
  if (const CUresult result = cuInit(0); result != CUDA_SUCCESS) {
    throw Error("cannot start the NVIDIA driver: " + describe_with(*this, result));
  }
}

const Driver& driver() {
  // Never destroyed: a user's static object may still free device memory at exit.
  static const Driver* const loaded = new Driver();
  return *loaded;
}

std::string describe(CUresult result) {
  return describe_with(driver(), result);
}

void throw_error(CUresult result, const char* action) {
  if (poisons_context(result)) throw DeviceFault("the kernel faulted: " + describe(result));
  throw DeviceError(fmt::format("cannot {}: {}", action, describe(result)));
}

void check_accepted(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  if (poisons_context(result)) throw_error(result, action);
  throw LaunchRefused(fmt::format("cannot {}: {}", action, describe(result)));
}

}  // namespace warptune::cuda

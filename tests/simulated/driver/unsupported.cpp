// Each function of the back end that is not simulated exists, and fails.

#include "core/cuda/driver.hpp"

#define WARPTUNE_QUOTE(symbol) #symbol
#define WARPTUNE_REFUSE(function)                                                   \
  __attribute__((weak)) CUresult refuse_##function() asm(WARPTUNE_QUOTE(function)); \
  CUresult refuse_##function() {                                                    \
    return CUDA_ERROR_NOT_SUPPORTED;                                                \
  }
WARPTUNE_CUDA_FUNCTIONS(WARPTUNE_REFUSE)

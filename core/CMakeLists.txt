warptune_embed(portable_h include/warptune portable.h)

set(excluded "^cuda/unavailable")
if(NOT WARPTUNE_HAS_CUDA)
  # These need the toolkit's headers.
  set(excluded "^cuda/(context|driver\\.|gated|kernel|nvrtc|precompiled|ptxas|queue|standard|tensor|texture)")
endif()
warptune_sources(sources ${excluded})
add_library(warptune_core STATIC ${sources})
warptune_configure(warptune_core)
target_include_directories(warptune_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(warptune_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR} ${OpenCL_INCLUDE_DIRS})
target_link_libraries(warptune_core PRIVATE
  ${WARPTUNE_FMT} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${WARPTUNE_YAML} ${WARPTUNE_OPENCL}
  Threads::Threads ${CMAKE_DL_LIBS})

if(WARPTUNE_HAS_CUDA)
  target_include_directories(warptune_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
endif()

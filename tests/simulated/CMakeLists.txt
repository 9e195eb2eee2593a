# Builds the simulated driver as lib/<folder>/libcuda.so.1. The caller adds CUDA's headers.
function(warptune_add_simulated_driver target folder)
  set(sources devices graphs kernels memory script state streams timeline unsupported)
  list(TRANSFORM sources REPLACE ".+" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/driver/\\0.cpp")
  add_library(${target} SHARED ${sources})
  warptune_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
  # Its weak definitions would clash with the real ones in one unit.
  set_source_files_properties(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/driver/unsupported.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/${folder})
endfunction()

warptune_add_simulated_driver(simulated_cuda simulated)
target_include_directories(simulated_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})

if(NOT WARPTUNE_TOOLS)
  return()
endif()

add_executable(simulated-tests contract_test.cpp sanitizer_test.cpp surroundings_test.cpp tuning_test.cpp)
warptune_configure(simulated-tests)
target_include_directories(simulated-tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(simulated-tests PRIVATE launcher_test_support)
add_dependencies(simulated-tests simulated_cuda test_driver test_nvml warptune)
warptune_discover_in(simulated-tests "-Gpu/*")
warptune_discover_in(simulated-tests "Gpu/*" RUN_SERIAL ON LABELS gpu)

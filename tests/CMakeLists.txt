find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_executable(warptune-tests
  cluster/sharing_test.cpp
  cluster/groups_test.cpp
  compiling/batch_test.cpp
  compiling/command_test.cpp
  compiling/headers_test.cpp
  compiling/nvcc_test.cpp
  compiling/replace_test.cpp
  compiling/target_test.cpp
  device/candidates_test.cpp
  device/comparison_test.cpp
  device/cuda_arguments_test.cpp
  device/cuda_test.cpp
  device/driver_test.cpp
  device/kernel_input_test.cpp
  device/launcher_test.cpp
  device/nearby_checks_test.cpp
  device/number_types_test.cpp
  device/objectives_test.cpp
  device/own_build_test.cpp
  device/resuming_test.cpp
  device/run_command_test.cpp
  device/shapes_test.cpp
  device/shared_work_test.cpp
  device/strict_checks_test.cpp
  device/surroundings_test.cpp
  device/timing_test.cpp
  device/verification_test.cpp
  device/warm_start_test.cpp
  device/wrong_kernels_test.cpp
  faults/blame_test.cpp
  faults/clock_test.cpp
  faults/environment_test.cpp
  faults/host_test.cpp
  faults/format_test.cpp
  faults/input_test.cpp
  faults/lending_test.cpp
  faults/soak_test.cpp
  faults/stored_runs.cpp
  faults/upkeep_test.cpp
  formats/cross_timing_test.cpp
  formats/diff_test.cpp
  formats/example_cache_test.cpp
  formats/other_tuners_test.cpp
  formats/result_files_test.cpp
  formats/t1_test.cpp
  fuzz/findings_test.cpp
  fuzz/targets.cpp
  properties/cache_properties.cpp
  properties/space_properties.cpp
  support/device_test.cpp
  support/pinned_space.cpp
  support/project.cpp
  unit/arguments_test.cpp
  unit/branches_test.cpp
  unit/cache_test.cpp
  unit/command_test.cpp
  unit/compile_test.cpp
  unit/dispatch_test.cpp
  unit/empty_problem_test.cpp
  unit/enumerate_test.cpp
  unit/expression_test.cpp
  unit/installation_test.cpp
  unit/large_space_test.cpp
  unit/metrics_test.cpp
  unit/nvrtc_input_test.cpp
  unit/preprocessed_test.cpp
  unit/problems_test.cpp
  unit/reading_test.cpp
  unit/replay_test.cpp
  unit/search_test.cpp
  unit/source_lexer_test.cpp
  unit/space_test.cpp
  unit/strategy_test.cpp
  workloads/lucas_lehmer_test.cpp
  workloads/md6_test.cpp
  workloads/photons_test.cpp
  workloads/pulsar_test.cpp
  workloads/streams_and_profiles_test.cpp)
warptune_configure(warptune-tests)
# The tests' own speed does not matter, and they compile in a third of the time unoptimised.
target_compile_options(warptune-tests PRIVATE -O0)
target_compile_definitions(warptune-tests PRIVATE WARPTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(warptune-tests PRIVATE
  warptune_tuner warptune_workloads ${WARPTUNE_YAML_TARGET} GTest::gmock GTest::gtest_main)
add_dependencies(warptune-tests warptune tuned-copy tuned-profile workloads test_driver)

add_library(test_driver MODULE support/test_driver.cpp)
warptune_configure(test_driver)
target_link_libraries(test_driver PRIVATE warptune::driver)

add_library(faulty_strategy MODULE support/faulty_strategy.cpp)
warptune_configure(faulty_strategy)
target_include_directories(faulty_strategy PRIVATE ${PROJECT_SOURCE_DIR}/tuner/include)
add_dependencies(warptune-tests faulty_strategy hill_climb)
target_link_libraries(warptune-tests PRIVATE rapidcheck)

add_library(test_faults MODULE support/test_faults.cpp)
warptune_configure(test_faults)
target_link_libraries(test_faults PRIVATE OpenCL::OpenCL ${CMAKE_DL_LIBS})
add_library(test_nvml MODULE support/test_nvml.cpp)
warptune_configure(test_nvml)
add_dependencies(warptune-tests test_faults test_nvml)
target_compile_definitions(warptune-tests PRIVATE
  WARPTUNE_MPIEXEC="$<$<TARGET_EXISTS:warptune_mpi>:${MPIEXEC_EXECUTABLE}>")

add_test(NAME Includes COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.sh ${PROJECT_SOURCE_DIR})

function(warptune_discover filter)
  gtest_discover_tests(warptune-tests TEST_FILTER ${filter} NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 600 ENVIRONMENT POCL_CACHE_DIR=${PROJECT_BINARY_DIR}/pocl-cache ${ARGN})
endfunction()

warptune_discover("-Gpu/*:Cpu/Timing.*")
warptune_discover("Cpu/Timing.*" RUN_SERIAL ON)
warptune_discover("Gpu/*" RUN_SERIAL ON LABELS gpu)

if(WARPTUNE_HAS_CUDA)
  include(nvrtc_releases.cmake)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/sanitized.cmake)

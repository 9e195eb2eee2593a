# Its variables hold in one folder only.
include(GoogleTest)

add_library(mock_cuda SHARED mock_cuda.cpp)
add_executable(mock-application mock_application.cpp)
add_library(full_disk MODULE full_disk.cpp)
add_executable(record-tests advice_test.cpp formulas_test.cpp gpu_test.cpp outputs_test.cpp
  recording_test.cpp relocation_test.cpp spaces_test.cpp)
foreach(target mock_cuda mock-application full_disk record-tests)
  warptune_configure(${target})
  target_compile_options(${target} PRIVATE -O0)
endforeach()
set_target_properties(mock_cuda PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/mock)
target_include_directories(mock_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${WARPTUNE_CUPTI_INCLUDE_DIR})
target_link_libraries(mock_cuda PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(mock-application PRIVATE mock_cuda Threads::Threads)
target_link_libraries(record-tests PRIVATE warptune_tuner launcher_test_support)
add_dependencies(record-tests warptune mock-application full_disk simulated_cuda)
warptune_discover_in(record-tests "-Gpu/*")
warptune_discover_in(record-tests "Gpu/*" RUN_SERIAL ON LABELS gpu)

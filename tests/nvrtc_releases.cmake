# The tests of NVRTC again, with the releases that scripts/install-nvrtc puts into the build folder.
set(releases 12.0 12.9)
if(CUDAToolkit_VERSION_MAJOR LESS 13)
  list(APPEND releases 13.0)
endif()
foreach(release IN LISTS releases)
  add_test(NAME Release.NVRTC-${release} COMMAND warptune-tests --gtest_filter=Nvrtc*.*)
  set_tests_properties(Release.NVRTC-${release} PROPERTIES TIMEOUT 900 COST 100
    ENVIRONMENT "CUDA_HOME=${PROJECT_BINARY_DIR}/nvrtc/${release};WARPTUNE_TEST_NVRTC=${release}"
    SKIP_REGULAR_EXPRESSION "skipped: scripts/install-nvrtc")
endforeach()

# Built with the headers of CUDA 12.0, the simulated driver has only that release's symbols. The
# back end is built with them too, which shows that it needs no later one's.
set(oldest ${PROJECT_BINARY_DIR}/nvrtc/12.0/nvidia)
if(EXISTS ${oldest})
  warptune_add_simulated_driver(simulated_cuda_12 simulated-12.0)
  get_target_property(back_end warptune_core SOURCES)
  list(FILTER back_end INCLUDE REGEX "^cuda/")
  list(TRANSFORM back_end PREPEND ${PROJECT_SOURCE_DIR}/core/)
  add_library(back_end_for_cuda_12 OBJECT ${back_end})
  target_compile_options(back_end_for_cuda_12 PRIVATE -O0)
  target_link_libraries(back_end_for_cuda_12 PRIVATE
    warptune_core fmt::fmt nlohmann_json::nlohmann_json)
  warptune_configure(back_end_for_cuda_12)
  foreach(target simulated_cuda_12 back_end_for_cuda_12)
    target_include_directories(${target} SYSTEM PRIVATE
      ${oldest}/cuda_runtime/include ${oldest}/cuda_nvrtc/include)
  endforeach()
  add_dependencies(warptune-tests simulated_cuda_12)
endif()
add_dependencies(warptune-tests simulated_cuda)

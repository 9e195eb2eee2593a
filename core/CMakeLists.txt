warptune_embed(portable_h ${CMAKE_CURRENT_SOURCE_DIR}/include/warptune/portable.h)

add_library(warptune_core STATIC
  cuda/cubin.cpp
  cuda/driver_version.cpp
  cuda/nvcc/nvcc_compiler.cpp
  cuda/nvcc/nvcc_identity.cpp
  cuda/nvcc/nvcc_program.cpp
  cuda/nvcc/ptx_module.cpp
  cuda/nvcc/translation_unit.cpp
  cuda/ptx.cpp
  cuda/target.cpp
  cuda/toolkit.cpp
  device/binary.cpp
  device/compile_options.cpp
  device/compiler.cpp
  device/context.cpp
  device/descriptors.cpp
  device/device_info.cpp
  device/discovery.cpp
  device/launch_shape.cpp
  expression/expression.cpp
  expression/functions.cpp
  expression/lexer.cpp
  expression/operators.cpp
  expression/parser.cpp
  expression/staged_program.cpp
  expression/value.cpp
  opencl/compiler.cpp
  opencl/context.cpp
  opencl/errors.cpp
  opencl/kernel.cpp
  opencl/queue.cpp
  program/compiler_identity.cpp
  program/kernel_tuner_prefix.cpp
  program/replace.cpp
  program/translate.cpp
  program/variant.cpp
  space/argument_values.cpp
  space/enumerate.cpp
  space/instance.cpp
  space/load.cpp
  space/metrics.cpp
  space/occupancy.cpp
  space/read_arguments.cpp
  space/read_buffer.cpp
  space/read_compile.cpp
  space/read_descriptors.cpp
  space/read_kernel.cpp
  space/read_metrics.cpp
  space/read_variables.cpp
  space/scalar_type.cpp
  space/settings.cpp
  space/source_names.cpp
  space/sources.cpp
  space/yaml.cpp
  space/yaml_parser.cpp
  space/yaml_text.cpp
  space/yaml_writer.cpp
  support/clock.cpp
  support/files.cpp
  support/hash.cpp
  support/json.cpp
  support/location.cpp
  support/shared_library.cpp
  support/subprocess.cpp
  support/text.cpp
  t1/arguments.cpp
  t1/conversion.cpp
  t1/kernel.cpp
  t1/search_space.cpp)
warptune_configure(warptune_core)
target_include_directories(warptune_core PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_include_directories(warptune_core SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(warptune_core PRIVATE
  ${WARPTUNE_FMT} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> ${WARPTUNE_YAML} OpenCL::OpenCL
  Threads::Threads ${CMAKE_DL_LIBS})

if(WARPTUNE_HAS_CUDA)
  target_sources(warptune_core PRIVATE
    cuda/context.cpp
    cuda/driver.cpp
    cuda/kernel.cpp
    cuda/nvrtc.cpp
    cuda/nvrtc_choice.cpp
    cuda/nvrtc_diagnostics.cpp
    cuda/nvrtc_headers.cpp
    cuda/nvrtc_library.cpp
    cuda/nvrtc_options.cpp
    cuda/precompiled_headers.cpp
    cuda/ptxas.cpp
    cuda/queue.cpp
    cuda/standard_headers.cpp
    cuda/tensor_map.cpp
    cuda/texture.cpp)
  target_include_directories(warptune_core SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(warptune_core PRIVATE cuda/unavailable.cpp)
endif()

set(public_headers
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>)

warptune_sources(sources "^embed_main")
add_library(warptune_launcher STATIC ${sources})
add_library(warptune::launcher ALIAS warptune_launcher)
warptune_configure(warptune_launcher)
target_include_directories(warptune_launcher PUBLIC ${public_headers})
target_link_libraries(warptune_launcher PRIVATE
  warptune_cache ${WARPTUNE_FMT} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# The C API alone as a shared library, for projects without a C++ compiler and for other languages.
file(CONFIGURE OUTPUT shared.cpp CONTENT "// All its code comes from the static launcher.\n")
add_library(warptune_c SHARED ${CMAKE_CURRENT_BINARY_DIR}/shared.cpp)
add_library(warptune::c ALIAS warptune_c)
target_include_directories(warptune_c PUBLIC ${public_headers})
target_link_libraries(warptune_c PRIVATE
  -Wl,--whole-archive warptune_launcher -Wl,--no-whole-archive)
target_link_options(warptune_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/c_api.map)
set_target_properties(warptune_c PROPERTIES
  SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# A driver links nothing: the worker that loads it has the launcher, and they must share one copy.
add_library(warptune_driver INTERFACE)
add_library(warptune::driver ALIAS warptune_driver)
target_compile_features(warptune_driver INTERFACE cxx_std_20)
target_include_directories(warptune_driver INTERFACE ${public_headers})

add_executable(warptune-embed embed_main.cpp)
add_executable(warptune::embed ALIAS warptune-embed)
warptune_configure(warptune-embed)
target_link_libraries(warptune-embed PRIVATE warptune_launcher fmt::fmt)

if(NOT PROJECT_IS_TOP_LEVEL AND NOT WARPTUNE_INSTALL)
  set_target_properties(warptune_c warptune-embed PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

find_package(CLI11 2.1 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)

warptune_embed(support_kernel measure/support_kernel job.h numbers.h fill.h compare.h kernel.h)
warptune_embed(page_css tools/report/page page.css)
warptune_embed(page_js tools/report/page dom.js charts.js results.js shapes.js main.js)

warptune_sources(sources "^(cli|cluster/mpi)/")
add_library(warptune_tuner STATIC ${sources})
warptune_configure(warptune_tuner)
target_compile_definitions(warptune_tuner PUBLIC WARPTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(warptune_tuner PUBLIC warptune_launcher warptune_cache fmt::fmt nlohmann_json::nlohmann_json)
target_link_libraries(warptune_tuner PRIVATE Eigen3::Eigen ZLIB::ZLIB)
target_include_directories(warptune_tuner PRIVATE include)
# Unoptimised, Eigen is too slow for even a debug build to search.
set_source_files_properties(search/model/gaussian_process.cpp PROPERTIES COMPILE_OPTIONS -O2)

file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} cli/*.cpp)
add_executable(warptune ${commands})
warptune_configure(warptune)
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# Drivers take the launcher's functions from this program, so it holds and exports them all.
target_link_libraries(warptune PRIVATE
  -Wl,--whole-archive warptune_launcher -Wl,--no-whole-archive warptune_tuner CLI11::CLI11)
set_target_properties(warptune PROPERTIES ENABLE_EXPORTS ON)

add_subdirectory(cluster/mpi)

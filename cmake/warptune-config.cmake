# Gives warptune::launcher for C++, warptune::c for C, warptune::driver for a host loop's library,
# and the function warptune_embed_space().
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/warptune-embed.cmake)

# Only an application that calls OpenCL itself needs the loader, and it may count on ours to link it.
find_package(OpenCL QUIET)
if(OpenCL_FOUND)
  set_property(TARGET warptune::warptune_core APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    -Wl,--push-state,--as-needed,${OpenCL_LIBRARY},--pop-state)
endif()

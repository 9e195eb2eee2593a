# The host loops use the launcher's headers alone, so that a driver can link them too.
add_library(warptune_workloads STATIC
  density_profile/film.cpp
  density_profile/host.cpp
  lucas_lehmer/number.cpp
  lucas_lehmer/squarer.cpp
  md6/hasher.cpp
  md6/reference.cpp
  photon_propagation/bvh.cpp
  photon_propagation/propagator.cpp
  photon_propagation/reference.cpp
  photon_propagation/scene.cpp
  pulsar_search/reference.cpp
  pulsar_search/search.cpp)
warptune_configure(warptune_workloads)
target_link_libraries(warptune_workloads PUBLIC warptune::driver Threads::Threads)

add_library(warptune_program STATIC common/program.cpp)
warptune_configure(warptune_program)
target_link_libraries(warptune_program PUBLIC warptune_workloads warptune::launcher fmt::fmt)

# Programs find the shipped spaces, and the tuner their drivers, relative to bin/. The build folder
# is laid out as an installation is.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/warptune)
foreach(folder spaces kernels)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/warptune/${folder}
    SYMBOLIC)
endforeach()

add_custom_target(workloads)

function(warptune_add_workload folder program)
  add_executable(${program} ${folder}/main.cpp)
  warptune_configure(${program})
  target_link_libraries(${program} PRIVATE warptune_program)
  add_dependencies(workloads ${program})
  if(WARPTUNE_INSTALL)
    install(TARGETS ${program} DESTINATION bin COMPONENT workloads)
  endif()
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/driver.cpp)
    add_library(${folder}_driver MODULE ${folder}/driver.cpp)
    warptune_configure(${folder}_driver)
    target_link_libraries(${folder}_driver PRIVATE warptune_workloads)
    set_target_properties(${folder}_driver PROPERTIES
      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warptune)
    add_dependencies(workloads ${folder}_driver)
    if(WARPTUNE_INSTALL)
      install(TARGETS ${folder}_driver DESTINATION lib/warptune COMPONENT workloads)
    endif()
  endif()
endfunction()

warptune_add_workload(lucas_lehmer lucas-lehmer)
warptune_add_workload(md6 md6sum)
warptune_add_workload(photon_propagation photons)
warptune_add_workload(pulsar_search pulsar-search)
warptune_add_workload(stream_scatter bandwidth)

warptune_sources(sources "^$")
add_library(warptune_cache STATIC ${sources})
warptune_configure(warptune_cache)
target_link_libraries(warptune_cache
  PUBLIC warptune_core
  PRIVATE ${WARPTUNE_FMT} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

add_library(warptune_cache STATIC
  argument_fingerprint.cpp
  entry.cpp
  fingerprint.cpp
  journal.cpp
  layout.cpp
  policy.cpp
  problem_index.cpp
  result.cpp
  select.cpp
  shelf.cpp
  standings.cpp
  subject.cpp)
warptune_configure(warptune_cache)
target_link_libraries(warptune_cache
  PUBLIC warptune_core
  PRIVATE ${WARPTUNE_FMT} $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

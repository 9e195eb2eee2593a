# Of the tuner, only the file formats are built, since instrumented code compiles slowly.
file(GLOB formats CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tuner/results/*.cpp)
find_package(ZLIB REQUIRED)

add_executable(warptune-fuzz main.cpp targets.cpp ${formats}
  ${PROJECT_SOURCE_DIR}/tuner/base/statistics.cpp ${PROJECT_SOURCE_DIR}/tuner/measure/array_file.cpp
  ${PROJECT_SOURCE_DIR}/tuner/measure/file_format.cpp)
warptune_configure(warptune-fuzz)
target_compile_definitions(warptune-fuzz PRIVATE WARPTUNE_VERSION="${PROJECT_VERSION}")
target_link_libraries(warptune-fuzz PRIVATE
  warptune_cache fmt::fmt nlohmann_json::nlohmann_json ZLIB::ZLIB -fsanitize=fuzzer)

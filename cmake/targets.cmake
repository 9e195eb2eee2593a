# Settings shared by every target of this project. None of them reaches a user's targets.
function(warptune_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wnon-virtual-dtor
    $<$<BOOL:${WARPTUNE_WARNINGS_AS_ERRORS}>:-Werror>
    # GCC 12 warns falsely inside std::string's operator+ (GCC bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
    # A unity build includes sources, which GCC then takes for headers.
    $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    POSITION_INDEPENDENT_CODE ON
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  if(WARPTUNE_UNITY)
    # Deferred, because a target may still gain sources.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL warptune_unite ${target})")
  endif()
endfunction()

# The .cpp files in this folder and below it, except those whose paths match `excluded`.
function(warptune_sources variable excluded)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  list(FILTER sources EXCLUDE REGEX "${excluded}")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# Compiles each folder of the target as one unit, which spares parsing the same headers over and
# over. So a name in an anonymous namespace must be unique within its folder.
function(warptune_unite target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count EQUAL 1)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "in/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Joins the files of `folder` that follow it into warptune::embedded::<name>, in "embedded/<name>.hpp".
function(warptune_embed name folder)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ ${folder}/${file} part)
    string(APPEND text "${part}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${file})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace warptune::embedded {
inline constexpr std::string_view @name@ = R"embedded(@text@)embedded";
}
]])
endfunction()

cmake_minimum_required(VERSION 3.21)

file(STRINGS core/include/lull.h lull_version REGEX "define LULL_VERSION \"")
string(REGEX MATCH "[0-9.]+" lull_version "${lull_version}")
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build") # before MSVC's default of Debug
endif()
project(lull LANGUAGES C DESCRIPTION "Cooperative tasks for C")

if(PROJECT_IS_TOP_LEVEL)
  include(CTest)
endif()

option(LULL_INSTALL "Add the rules that install lull" ${PROJECT_IS_TOP_LEVEL})
option(LULL_WERROR "Treat warnings as errors" OFF)
set(LULL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

# Gives one of this project's own targets its language level and warnings.
function(lull_configure target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
  if(MSVC)
    # 5287 objects to arithmetic on constants of two enums, which is how C names its numbers.
    set(warnings /W3 /wd5287 $<$<BOOL:${LULL_WERROR}>:/WX>)
    target_compile_definitions(${target} PRIVATE _CRT_SECURE_NO_WARNINGS)
  else()
    set(warnings -Wall -Wextra -Wshadow $<$<BOOL:${LULL_WERROR}>:-Werror>)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
endfunction()

add_library(lull STATIC)
add_library(lull::lull ALIAS lull)
lull_configure(lull)
set_target_properties(lull PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(lull
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core/include>
  PRIVATE ${PROJECT_SOURCE_DIR})
if(LULL_SANITIZE)
  target_compile_options(lull PUBLIC
    -fsanitize=${LULL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(lull PUBLIC -fsanitize=${LULL_SANITIZE})
endif()

include(core/sources.cmake)
include(platform/sources.cmake)
include(backends/sources.cmake)
include(tools/gdb.cmake)
if(LULL_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(tests/conformance)
  add_subdirectory(examples)
  if(BUILD_TESTING)
    add_subdirectory(tests)
  endif()
endif()

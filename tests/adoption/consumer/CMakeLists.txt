# A user's project, which takes lull in the given WAY.
cmake_minimum_required(VERSION 3.21)
project(consumer C CXX)

function(read_settings result)
  foreach(name BUILD_TESTING BUILD_SHARED_LIBS CMAKE_BUILD_TYPE CMAKE_C_FLAGS CMAKE_C_FLAGS_RELEASE
      CMAKE_CXX_FLAGS CMAKE_EXE_LINKER_FLAGS CMAKE_C_STANDARD CMAKE_POSITION_INDEPENDENT_CODE
      CMAKE_MODULE_PATH CMAKE_INSTALL_PREFIX CMAKE_INSTALL_LIBDIR CMAKE_PROJECT_VERSION
      CMAKE_EXPORT_COMPILE_COMMANDS CPACK_GENERATOR)
    string(APPEND settings "${name}=${${name}}\n")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

read_settings(before)
if(WAY STREQUAL "add_subdirectory")
  add_subdirectory(${LOCATION} lull)
elseif(WAY STREQUAL "fetch_content")
  include(FetchContent)
  FetchContent_Declare(lull GIT_REPOSITORY ${LOCATION} GIT_TAG main)
  FetchContent_MakeAvailable(lull)
else()
  find_package(lull ${VERSION} EXACT REQUIRED)
endif()
read_settings(after)
if(NOT before STREQUAL after)
  message(FATAL_ERROR "lull changed its parent's settings from\n${before}to\n${after}")
endif()

if(LOCATION)
  get_directory_property(targets DIRECTORY ${lull_SOURCE_DIR} BUILDSYSTEM_TARGETS)
  get_directory_property(folders DIRECTORY ${lull_SOURCE_DIR} SUBDIRECTORIES)
  if(NOT targets STREQUAL "lull" OR folders)
    message(FATAL_ERROR "As a subproject lull adds more than the library: ${targets} ${folders}")
  endif()
endif()

# The same source, in strict C11 and strict C++17. As a system header lull.h would hide its warnings.
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
if(MSVC)
  add_compile_options(/W4 /WX)
else()
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wundef -Wcast-qual -Werror)
endif()
# A generator expression keeps Visual Studio from adding a folder for the configuration.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}/bin>)
configure_file(main.c main.cpp COPYONLY)
add_executable(in_c main.c)
add_executable(in_cxx ${PROJECT_BINARY_DIR}/main.cpp)
target_link_libraries(in_c PRIVATE lull::lull)
target_link_libraries(in_cxx PRIVATE lull::lull)

# The archive must also fit into a shared library.
add_library(plugin MODULE main.c)
target_link_libraries(plugin PRIVATE lull::lull)

include(CheckCSourceCompiles)
include(CheckFunctionExists)
include(CMakePushCheckState)

set(files error_posix.c memory_posix.c overflow_posix.c stack_posix.c thread_posix.c)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND files system_linux.c stack_linux.c gate_posix_semaphore.c exceptions_gnu.c)
  target_compile_definitions(lull PRIVATE _GNU_SOURCE)
elseif(APPLE)
  list(APPEND files system_macos.c stack_bsd.c gate_posix_condition.c)
elseif(CMAKE_SYSTEM_NAME STREQUAL "FreeBSD")
  list(APPEND files system_freebsd.c stack_bsd.c gate_posix_semaphore.c exceptions_gnu.c)
elseif(CMAKE_SYSTEM_NAME STREQUAL "NetBSD")
  list(APPEND files system_netbsd.c stack_bsd.c gate_posix_condition.c exceptions_gnu.c)
else()
  message(FATAL_ERROR "lull does not support ${CMAKE_SYSTEM_NAME}. "
    "It supports Linux, macOS, FreeBSD, NetBSD and Windows.")
endif()

option(LULL_FALLBACK_SWITCH "Use the portable switch even where there is one in assembly" OFF)
# The compiler is asked because CMAKE_SYSTEM_PROCESSOR does not follow flags such as -m32.
check_c_source_compiles([[
  #if !defined(__LP64__) || !(defined(__x86_64__) || defined(__aarch64__))
  #error
  #endif
  int main(void) { return 0; }]] LULL_HAS_ASSEMBLY_SWITCH)
if(LULL_HAS_ASSEMBLY_SWITCH AND NOT LULL_FALLBACK_SWITCH)
  # Each is empty on the other's processor, so that a universal build for macOS gets both.
  enable_language(ASM)
  list(APPEND files switch_x86_64.S switch_arm64.S)
else()
  check_function_exists(makecontext LULL_HAS_MAKECONTEXT)
  if(NOT LULL_HAS_MAKECONTEXT OR LULL_SANITIZE MATCHES "thread")
    message(FATAL_ERROR "lull's portable switch needs a C library with makecontext, and cannot "
      "run under TSan. The switches for x86-64 and arm64 have neither limit.")
  endif()
  list(APPEND files switch_fallback.c)
endif()

list(TRANSFORM files PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
target_sources(lull PRIVATE ${files})

set(lull_system_libraries -pthread)
target_link_libraries(lull PUBLIC ${lull_system_libraries})

# clang takes the flag on every processor, but warns where it does nothing.
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_FLAGS "-Werror -fstack-clash-protection")
check_c_source_compiles("int main(void) { return 0; }" LULL_HAS_STACK_PROBES)
cmake_pop_check_state()
if(LULL_HAS_STACK_PROBES)
  set(lull_probe_flag -fstack-clash-protection)
  target_compile_options(lull PUBLIC $<$<COMPILE_LANGUAGE:C,CXX>:${lull_probe_flag}>)
endif()

include(CheckCSourceCompiles)
include(CheckSymbolExists)
include(CMakePushCheckState)

set(files error_posix.c overflow_posix.c stack_posix.c thread_posix.c)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  list(APPEND files system_linux.c stack_linux.c gate_semaphore.c exceptions_elf.c)
  target_compile_definitions(lull PRIVATE _GNU_SOURCE)
elseif(APPLE)
  list(APPEND files system_macos.c stack_bsd.c gate_condition.c)
elseif(CMAKE_SYSTEM_NAME STREQUAL "FreeBSD")
  list(APPEND files system_freebsd.c stack_bsd.c gate_semaphore.c exceptions_elf.c)
elseif(CMAKE_SYSTEM_NAME STREQUAL "NetBSD")
  list(APPEND files system_netbsd.c stack_bsd.c gate_condition.c exceptions_elf.c)
else()
  message(FATAL_ERROR "lull does not support ${CMAKE_SYSTEM_NAME}. "
    "It supports Linux, macOS, FreeBSD, NetBSD and Windows.")
endif()

enable_language(ASM)
list(APPEND files switch_x86_64.S frame_x86_64.c)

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

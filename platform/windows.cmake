# The platform layer for Windows 10 and later, sockets apart.
target_sources(lull PRIVATE
  platform/clock_windows.c
  platform/context_windows.c
  platform/error_windows.c
  platform/memory_windows.c
  platform/overflow_windows.c
  platform/stack_windows.c
  platform/thread_windows.c)

# CMAKE_SYSTEM_PROCESSOR names the building machine's CPU, whichever the compiler targets.
include(CheckSymbolExists)
check_symbol_exists(_M_X64 stdlib.h LULL_WINDOWS_X64)
if(NOT LULL_WINDOWS_X64)
  check_symbol_exists(__aarch64__ stdlib.h LULL_WINDOWS_ARM64)
endif()

if(LULL_WINDOWS_X64)
  set(cpu x86_64)
elseif(LULL_WINDOWS_ARM64 AND NOT MSVC)
  set(cpu arm64)
else()
  message(FATAL_ERROR "On Windows, lull builds for x86-64 with MSVC, clang-cl or MinGW, "
                      "and for arm64 with MinGW's clang.")
endif()
target_sources(lull PRIVATE platform/frame_windows_${cpu}.c)

if(MSVC)
  enable_language(ASM_MASM)
  target_sources(lull PRIVATE
    platform/context_windows_msvc.c
    platform/exceptions_windows_msvc.c
    platform/switch_windows_${cpu}.asm)
  # A migrating task may resume on another thread, so no thread-local's address may be cached.
  target_compile_options(lull PRIVATE $<$<COMPILE_LANG_AND_ID:C,MSVC>:/GT>)
else()
  enable_language(ASM)
  target_sources(lull PRIVATE platform/exceptions_windows_gnu.c platform/switch_windows_${cpu}.S)
endif()

# lull_probe_flag stays empty: every compiler for Windows probes large frames unasked.

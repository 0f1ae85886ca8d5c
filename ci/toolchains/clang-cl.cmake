# Takes CMake's paths for MSVC and MASM, with no part of Visual Studio. Give WINE_SDK, the folder
# that ci/targets/iocp-msvc makes. It has no C++ library.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES WINE_SDK)
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER clang-cl)
set(CMAKE_CXX_COMPILER NOTFOUND)
set(CMAKE_ASM_MASM_COMPILER llvm-ml)
set(CMAKE_RC_COMPILER llvm-rc)
find_program(CMAKE_LINKER lld-link)
find_program(CMAKE_AR llvm-lib)
set(CMAKE_TRY_COMPILE_CONFIGURATION Release)
set(CMAKE_ASM_MASM_FLAGS_INIT -m64)
# stdio.h must come before CUnit's header, which makes a macro of snprintf.
string(JOIN " /imsvc " CMAKE_C_FLAGS_INIT "/GS- /Zl /D_UCRT /DUSE_COMPILER_EXCEPTIONS /FIstdio.h"
  ${CMAKE_CURRENT_LIST_DIR}/clang-cl ${WINE_SDK}/include/msvcrt ${WINE_SDK}/include/windows)
# The libraries go among the flags, since CMake's first probe links no standard ones.
string(JOIN " " CMAKE_EXE_LINKER_FLAGS_INIT /manifest:no /nodefaultlib /libpath:${WINE_SDK}/lib
  ${WINE_SDK}/start.obj ${WINE_SDK}/probe.obj ucrtbase.lib kernel32.lib ntdll.lib)
set(CMAKE_C_STANDARD_LIBRARIES "" CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/isolate.cmake)

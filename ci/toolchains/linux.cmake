# Linux with another CPU or C library. Give CMAKE_C_COMPILER and CMAKE_SYSTEM_PROCESSOR.
set(CMAKE_SYSTEM_NAME Linux)
include(${CMAKE_CURRENT_LIST_DIR}/isolate.cmake)

# Adds the files of the target system and processor to lull, and sets for lull.pc:
#   lull_probe_flag        the compiler flag that makes a large frame touch the guard (S1)
#   lull_system_libraries  the linker flags that a user of the archive needs
set(lull_probe_flag "")
set(lull_system_libraries "")

if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/posix.cmake)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/sockets.cmake)

# Adds the backend that LULL_BACKEND names to lull. The first of each list is the default.
if(WIN32)
  set(backends iocp libevent)
elseif(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(backends kqueue libevent)
elseif(LULL_KQUEUE_PREFIX)
  set(backends epoll libevent kqueue)
else()
  set(backends epoll libevent)
endif()

list(GET backends 0 native)
set(LULL_BACKEND ${native} CACHE STRING "What waits on the kernel")
set_property(CACHE LULL_BACKEND PROPERTY STRINGS ${backends})
if(NOT LULL_BACKEND IN_LIST backends)
  list(JOIN backends ", " backends)
  message(FATAL_ERROR
    "There is no backend '${LULL_BACKEND}' on ${CMAKE_SYSTEM_NAME}. Choose from: ${backends}.")
endif()

if(LULL_BACKEND STREQUAL "iocp")
  include(${CMAKE_CURRENT_LIST_DIR}/windows.cmake)
elseif(LULL_BACKEND STREQUAL "libevent")
  include(${CMAKE_CURRENT_LIST_DIR}/libevent.cmake)
else()
  target_sources(lull PRIVATE ${CMAKE_CURRENT_LIST_DIR}/${LULL_BACKEND}.c)
endif()

# Only for testing the backend: Linux has no kqueue of its own.
if(LULL_BACKEND STREQUAL "kqueue" AND LULL_KQUEUE_PREFIX)
  include(${PROJECT_SOURCE_DIR}/tests/platform/libkqueue/adapter.cmake)
endif()

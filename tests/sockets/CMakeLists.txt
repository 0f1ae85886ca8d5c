add_library(lull_socket_support STATIC support.c)
lull_configure(lull_socket_support)
target_link_libraries(lull_socket_support PUBLIC lull_harness)

if(WIN32)
  set(system windows)
else()
  set(system posix)
endif()
foreach(topic addresses names streams waits closing threads foreign ${system})
  lull_add_test(test_socket_${topic} test_socket_${topic}.c)
  target_link_libraries(test_socket_${topic} PRIVATE lull_socket_support)
endforeach()

# The example servers, against clients written in Python. These send signals and read /proc.
find_package(Python3 3.9 COMPONENTS Interpreter)
foreach(server echo_server http_sleep)
  if(TARGET ${server} AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
    add_test(NAME example_${server} COMMAND ${CMAKE_COMMAND} -E env SERVER=$<TARGET_FILE:${server}>
      SANITIZE=${LULL_SANITIZE} ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/check_${server}.py)
    set_tests_properties(example_${server} PROPERTIES
      TIMEOUT ${LULL_TEST_TIMEOUT} DISABLED $<NOT:$<BOOL:${Python3_FOUND}>>)
  endif()
endforeach()

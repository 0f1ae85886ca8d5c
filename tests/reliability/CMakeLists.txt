function(lull_add_reliability_test name)
  lull_add_test(test_reliability_${name} test_${name}.c ${ARGN})
  target_link_libraries(test_reliability_${name} PRIVATE lull_test_tasks)
endfunction()

lull_add_reliability_test(bursts)
lull_add_reliability_test(exactly_once)
lull_add_reliability_test(many_runs)
lull_add_reliability_test(stress stress_objects.c stress_sockets.c stress_tasks.c)

add_library(lull_test_faults OBJECT faults.c tours.c)
lull_configure(lull_test_faults)
target_link_libraries(lull_test_faults PUBLIC lull_test_tasks)
lull_add_reliability_test(failed_allocations $<TARGET_OBJECTS:lull_test_faults>)

# The linker sends the library's calls to the wrappers in the test. The other backends make theirs
# inside a shared library, out of its reach. Clang's static TSan would enter the wrappers before
# it is set up.
include(CheckLinkerFlag)
check_linker_flag(C "LINKER:--wrap=mmap" LULL_LINKER_WRAPS)
if(LULL_BACKEND STREQUAL "epoll" AND LULL_LINKER_WRAPS AND
   NOT (CMAKE_C_COMPILER_ID MATCHES "Clang" AND LULL_SANITIZE MATCHES "thread"))
  lull_add_reliability_test(linux_system_calls $<TARGET_OBJECTS:lull_test_faults>)
  file(STRINGS test_linux_system_calls.c calls REGEX "^WRAP")
  list(TRANSFORM calls REPLACE "^WRAP[A-Z_]*\\([^,]+, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
  target_link_options(test_reliability_linux_system_calls PRIVATE ${calls})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS test_linux_system_calls.c)
else()
  add_test(NAME test_reliability_linux_system_calls COMMAND ${CMAKE_COMMAND} -E true)
  set_tests_properties(test_reliability_linux_system_calls PROPERTIES DISABLED ON)
endif()

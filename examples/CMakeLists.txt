# Builds NAME.c, and any further sources, as the program NAME.
function(lull_add_example name)
  add_executable(${name} ${name}.c ${ARGN})
  lull_configure(${name})
  target_link_libraries(${name} PRIVATE lull::lull)
endfunction()

set(system system_$<IF:$<BOOL:${WIN32}>,windows,posix>.c)
lull_add_example(yield_to_start)
lull_add_example(sleep_and_pulse ${system})
lull_add_example(pipeline)
lull_add_example(frame_loop ${system})
lull_add_example(find_race)

include(${CMAKE_CURRENT_SOURCE_DIR}/servers.cmake OPTIONAL)

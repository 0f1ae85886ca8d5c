# Builds NAME.c as the program NAME.
function(lull_add_example name)
  add_executable(${name} ${name}.c)
  lull_configure(${name})
  target_link_libraries(${name} PRIVATE lull::lull)
endfunction()

include(${CMAKE_CURRENT_SOURCE_DIR}/servers.cmake OPTIONAL)

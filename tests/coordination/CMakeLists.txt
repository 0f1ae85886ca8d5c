# tests/threads and tests/reliability use these helpers too.
add_library(lull_test_tasks STATIC tasks.c waits.c)
lull_configure(lull_test_tasks)
target_include_directories(lull_test_tasks PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lull_test_tasks PUBLIC lull_harness)

foreach(name channels futures groups intervals locals locks race select turns waits)
  lull_add_test(test_coordination_${name} test_${name}.c)
  target_link_libraries(test_coordination_${name} PRIVATE lull_test_tasks)
endforeach()

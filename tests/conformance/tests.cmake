include(../python.cmake)

add_test(NAME conformance_suite COMMAND lull-conformance)
set_tests_properties(conformance_suite PROPERTIES TIMEOUT 120)

add_library(lull_conformance_faulty_play OBJECT play.c)
lull_configure(lull_conformance_faulty_play)
target_compile_definitions(lull_conformance_faulty_play PRIVATE lull_sleep_until=faulty_sleep_until)
target_link_libraries(lull_conformance_faulty_play PRIVATE lull::lull)
add_executable(lull-conformance-faulty faulty_clock.c)
lull_configure(lull-conformance-faulty)
target_link_libraries(lull-conformance-faulty
  PRIVATE lull_conformance_faulty_play lull_conformance_parts)

# Runs one class of test_runner.py on a program.
function(lull_add_runner_test name class program)
  lull_add_python_test(conformance_${name} test_runner.py ${class}
    ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
endfunction()

lull_add_runner_test(spelling Spelling lull-conformance)
lull_add_runner_test(bad_input BadInput lull-conformance)
lull_add_runner_test(limits Limits lull-conformance)
lull_add_runner_test(command_line CommandLine lull-conformance)
lull_add_runner_test(against_asyncio AgainstAsyncio lull-conformance)
lull_add_runner_test(faults Faults lull-conformance-faulty)
set_tests_properties(conformance_bad_input conformance_limits conformance_command_line
  conformance_against_asyncio conformance_faults PROPERTIES LABELS once)

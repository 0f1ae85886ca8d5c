include(../python.cmake)

# Runs the function CHECK of test_examples.py on a program.
function(lull_add_example_test check program)
  lull_add_python_test(example_${check} test_examples.py ${check}
    ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${program}>)
endfunction()

foreach(name yield_to_start sleep_and_pulse pipeline frame_loop find_race)
  lull_add_example_test(${name} ${name})
endforeach()
lull_add_example_test(sleep_and_pulse_parallel sleep_and_pulse)
set_tests_properties(example_sleep_and_pulse_parallel PROPERTIES LABELS once)

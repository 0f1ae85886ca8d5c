include(../python.cmake)
set(tools ${PROJECT_SOURCE_DIR}/tools)
include(${tools}/gdb.cmake)

lull_add_python_test(docs_reference ${tools}/reference.py --check)
lull_add_python_test(docs_samples ${tools}/check_samples.py --compiler ${CMAKE_C_COMPILER})
lull_add_python_test(tools_scripts test_scripts.py
  ${CMAKE_C_COMPILER} $<TARGET_FILE:sleep_and_pulse>)
if(MSVC OR CMAKE_CROSSCOMPILING)
  set_tests_properties(docs_samples tools_scripts PROPERTIES DISABLED ON)
endif()

add_executable(debuggee debuggee.c)
lull_configure(debuggee)
target_link_libraries(debuggee PRIVATE lull::lull)
lull_add_python_test(tools_gdb test_gdb.py $<TARGET_FILE:debuggee>)
# The portable switch cannot be unwound, and a sanitizer's shadow memory would fill a core file.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING AND NOT LULL_SANITIZE
   AND LULL_HAS_ASSEMBLY_SWITCH AND NOT LULL_FALLBACK_SWITCH)
  target_compile_options(debuggee PRIVATE -O0 -g)
else()
  set_tests_properties(tools_gdb PROPERTIES DISABLED ON)
endif()

set_tests_properties(docs_reference docs_samples tools_scripts tools_gdb PROPERTIES LABELS once)

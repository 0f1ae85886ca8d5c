include(../python.cmake)
set(tools ${PROJECT_SOURCE_DIR}/tools)

lull_add_python_test(docs_reference ${tools}/reference.py --check)
lull_add_python_test(docs_samples ${tools}/check_samples.py --compiler ${CMAKE_C_COMPILER})
set_tests_properties(docs_reference docs_samples PROPERTIES LABELS once)
if(MSVC OR CMAKE_CROSSCOMPILING)
  set_tests_properties(docs_samples PROPERTIES DISABLED ON)
endif()

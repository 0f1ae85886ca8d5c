if(NOT MSVC)
  add_test(NAME exported_names COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    -DARCHIVE=$<TARGET_FILE:lull> -P ${CMAKE_CURRENT_SOURCE_DIR}/exported_names.cmake)
endif()

# The rest build lull afresh with this machine's own tools, as a user would.
if(CMAKE_CROSSCOMPILING OR LULL_KQUEUE_PREFIX)
  return()
endif()

# The programs are built outside the checkout, so that nothing in it is found by accident.
find_path(LULL_TEMPORARY_FOLDER . PATHS ENV TMPDIR ENV TEMP /tmp NO_DEFAULT_PATH REQUIRED)
mark_as_advanced(LULL_TEMPORARY_FOLDER)
string(RANDOM LENGTH 12 suffix)
cmake_path(SET work NORMALIZE ${LULL_TEMPORARY_FOLDER}/lull-adoption-${suffix})

foreach(way install find_package pkg_config cpack add_subdirectory fetch_content clean)
  add_test(NAME adoption_${way} COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DWORK=${work}
    -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${lull_version} -DBACKEND=${LULL_BACKEND}
    -DGENERATOR=${CMAKE_GENERATOR} -P ${CMAKE_CURRENT_SOURCE_DIR}/adopt.cmake)
  set_tests_properties(adoption_${way} PROPERTIES LABELS once SKIP_REGULAR_EXPRESSION "Skipped: ")
endforeach()
set_tests_properties(adoption_install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(adoption_find_package adoption_pkg_config adoption_cpack
  PROPERTIES FIXTURES_REQUIRED "installed;work")
set_tests_properties(adoption_install adoption_add_subdirectory adoption_fetch_content
  PROPERTIES FIXTURES_REQUIRED work)
set_tests_properties(adoption_clean PROPERTIES FIXTURES_CLEANUP work)

# Sets lull_cunit to a target for CUnit: from vcpkg, from the search paths, or from pkg-config.
find_package(unofficial-cunit CONFIG QUIET)
if(TARGET unofficial::cunit::cunit)
  set(lull_cunit unofficial::cunit::cunit)
  return()
endif()

# The host's pkg-config would describe the wrong CUnit to a cross build.
if(NOT CMAKE_CROSSCOMPILING)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(CUNIT_HINT QUIET cunit)
  endif()
endif()
find_path(CUNIT_INCLUDE_DIR CUnit/Basic.h HINTS ${CUNIT_HINT_INCLUDEDIR})
find_library(CUNIT_LIBRARY cunit HINTS ${CUNIT_HINT_LIBDIR})
if(NOT CUNIT_INCLUDE_DIR OR NOT CUNIT_LIBRARY)
  message(FATAL_ERROR "The tests need CUnit. Install it (ci/test does), name its prefix in "
                      "CMAKE_PREFIX_PATH, or configure with -DBUILD_TESTING=OFF.")
endif()

set(lull_cunit lull_cunit)
add_library(lull_cunit UNKNOWN IMPORTED)
set_target_properties(lull_cunit PROPERTIES
  IMPORTED_LOCATION ${CUNIT_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${CUNIT_INCLUDE_DIR})

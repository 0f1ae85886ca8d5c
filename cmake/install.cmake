# The library, its header, its CMake package and lull.pc. All of them find each other by relative
# paths, so an installed tree or an unpacked archive may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(lull_package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lull)
install(TARGETS lull EXPORT lull INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES core/include/lull.h TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/lull)
install(EXPORT lull NAMESPACE lull:: FILE lull-targets.cmake DESTINATION ${lull_package_folder})

configure_file(cmake/lull-config.cmake.in lull-config.cmake @ONLY)
# Before 1.0, a minor version may change the API.
write_basic_package_version_file(lull-config-version.cmake
  VERSION ${lull_version} COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lull-config.cmake ${PROJECT_BINARY_DIR}/lull-config-version.cmake
  DESTINATION ${lull_package_folder})

function(lull_install_pkg_config)
  file(RELATIVE_PATH includes_from_libraries
    ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  if(LULL_SANITIZE)
    set(sanitize -fsanitize=${LULL_SANITIZE})
  endif()
  string(JOIN " " compiler_flags ${lull_probe_flag} ${sanitize})
  string(JOIN " " linker_flags ${lull_system_libraries} ${sanitize})
  configure_file(cmake/lull.pc.in lull.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/lull.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
lull_install_pkg_config()

if(PROJECT_IS_TOP_LEVEL)
  if(WIN32)
    set(CPACK_GENERATOR ZIP)
  else()
    set(CPACK_GENERATOR TGZ)
  endif()
  string(TOLOWER "lull-${lull_version}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}-${LULL_BACKEND}"
    CPACK_PACKAGE_FILE_NAME)
  set(CPACK_PACKAGE_VERSION ${lull_version})
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/__pycache__/" "^${PROJECT_SOURCE_DIR}/build/")
  include(CPack)
endif()

# lull_gdb.py reads the core's structures. These two files describe all that it needs, so it works
# on a release build too.
include_guard(GLOBAL)
if(NOT MSVC)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/core/dump.c ${PROJECT_SOURCE_DIR}/core/worker.c
    TARGET_DIRECTORY lull APPEND PROPERTY COMPILE_OPTIONS -g)
endif()

if(PROJECT_IS_TOP_LEVEL)
  install(FILES ${CMAKE_CURRENT_LIST_DIR}/lull_gdb.py DESTINATION share/lull)
endif()

# lull-conformance is installed with the library, so it is built even without the tests.
file(GLOB scenario_files CONFIGURE_DEPENDS scenarios/*)
add_custom_command(OUTPUT built_in.c
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/scenarios -DOUTPUT=built_in.c
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${scenario_files}
  VERBATIM)

# Everything but play.c, which the tests build a second time over a faulty clock.
add_library(lull_conformance_parts OBJECT
  check.c lateness.c main.c pace.c probes_cancellation.c probes_threads.c probes_time.c scenario.c
  suite.c text.c built_in.c streams_$<IF:$<BOOL:${WIN32}>,windows,posix>.c)
lull_configure(lull_conformance_parts)
target_include_directories(lull_conformance_parts PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lull_conformance_parts PUBLIC lull::lull)

add_executable(lull-conformance play.c)
lull_configure(lull-conformance)
target_link_libraries(lull-conformance PRIVATE lull_conformance_parts)
install(TARGETS lull-conformance)

option(LULL_FUZZ "Build lull-fuzz, the libFuzzer target for scenarios; needs clang" OFF)
if(LULL_FUZZ)
  add_executable(lull-fuzz fuzz.c pace.c play.c scenario.c text.c)
  lull_configure(lull-fuzz)
  target_compile_options(lull-fuzz PRIVATE -fsanitize=fuzzer)
  target_link_options(lull-fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(lull-fuzz PRIVATE lull::lull)
endif()

if(BUILD_TESTING)
  include(tests.cmake)
endif()

# The platform and backend contracts on POSIX, below the scheduler. Windows has tests/windows/.
if(WIN32)
  return()
endif()

function(add_platform_test name)
  lull_add_test(${name} ${ARGN})
  target_compile_definitions(${name} PRIVATE $<$<PLATFORM_ID:Linux>:_GNU_SOURCE>)
endfunction()

add_platform_test(test_backend_contract backend_posix.c)
add_platform_test(test_platform_overflow overflow_posix.c)
add_platform_test(test_platform_threads threads_posix.c)

add_platform_test(test_platform_switch switch_posix.c)
target_link_libraries(test_platform_switch PRIVATE m)
if(LULL_HAS_ASSEMBLY_SWITCH)
  enable_language(ASM)
  target_sources(test_platform_switch PRIVATE registers.S)
  target_compile_definitions(test_platform_switch PRIVATE HAS_REGISTER_PROBE)
endif()

# A program that defines all of a file's functions keeps the library's own file from being linked.
# So these run other systems' files, or Linux's on a double, under the unchanged rest.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(platform ${PROJECT_SOURCE_DIR}/platform)
  add_platform_test(test_platform_stacks stacks_linux.c)
  add_platform_test(test_platform_condition_gate threads_posix.c ${platform}/gate_posix_condition.c)

  add_platform_test(test_macos_double macos.c xnu/kernel.c ${platform}/system_macos.c
    ${PROJECT_SOURCE_DIR}/backends/kqueue.c)
  target_include_directories(test_macos_double PRIVATE xnu)
  target_compile_options(test_macos_double PRIVATE -include ${CMAKE_CURRENT_SOURCE_DIR}/xnu/clock.h)
  target_link_libraries(test_macos_double PRIVATE ${CMAKE_DL_LIBS})
endif()

# These are about the build itself.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  add_test(NAME unknown_backend COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B unknown_backend
    -G ${CMAKE_GENERATOR} -DLULL_BACKEND=iocp)
  set_tests_properties(unknown_backend PROPERTIES LABELS once
    PASS_REGULAR_EXPRESSION "CMake Error.*no backend 'iocp' on Linux.*epoll,[ \n]+libevent")
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_READELF)
  add_test(NAME stack_is_not_executable_or_shadowed
    COMMAND ${CMAKE_READELF} --wide --segments --notes $<TARGET_FILE:test_platform_switch>)
  set_tests_properties(stack_is_not_executable_or_shadowed PROPERTIES
    PASS_REGULAR_EXPRESSION "GNU_STACK[ 0-9a-fx]+RW " FAIL_REGULAR_EXPRESSION "SHSTK|GCS")
endif()

# The C and C++ drivers. `run` builds these, and the Go and Rust ones with their own tools.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "The benchmarks need Linux.")
endif()
enable_language(CXX)

add_library(bench_meter STATIC common/driver.c common/loopback.c common/meter.c)
lull_configure(bench_meter)
target_include_directories(bench_meter PUBLIC common)
target_compile_definitions(bench_meter PUBLIC _GNU_SOURCE)
target_link_libraries(bench_meter PUBLIC Threads::Threads)

function(lull_add_driver name)
  cmake_parse_arguments(PARSE_ARGV 1 driver "" "" LINK)
  add_executable(bench_${name} ${driver_UNPARSED_ARGUMENTS})
  lull_configure(bench_${name})
  target_link_libraries(bench_${name} PRIVATE bench_meter ${driver_LINK})
endfunction()

set(kernel_workloads common/socket_workloads.c common/thread_workloads.c)
set(loop_workloads ${kernel_workloads} common/loop_workloads.c common/timer_workloads.c)

lull_add_driver(lull lull/coordination.c lull/main.c lull/network.c lull/sleep.c lull/tasks.c
  lull/timers.c lull/workers.c common/timer_workloads.c LINK lull)
lull_add_driver(echo_client common/echo_client.c)
lull_add_driver(bare peers/bare.c ${kernel_workloads})

# Static archives, like lull's, so that no peer pays for calls through the PLT.
lull_add_driver(libev peers/libev.c ${loop_workloads} LINK -l:libev.a m)
lull_add_driver(libevent peers/libevent.c ${loop_workloads}
  LINK -l:libevent_pthreads.a -l:libevent_core.a)
lull_add_driver(libuv peers/libuv.c ${loop_workloads} LINK -l:libuv_a.a ${CMAKE_DL_LIBS})
lull_add_driver(st peers/st.c LINK -l:libst.a -Wl,-z,noexecstack)
lull_add_driver(boost peers/boost.cpp LINK -l:libboost_fiber.a -l:libboost_context.a)
target_compile_options(bench_libev PRIVATE -fno-strict-aliasing) # ev.h's macros need it

# Builds the kqueue backend on Debian's libkqueue 2.3.1, unpacked in LULL_KQUEUE_PREFIX.
file(GLOB original ${LULL_KQUEUE_PREFIX}/usr/lib/*/libkqueue.a)
if(NOT original)
  message(FATAL_ERROR "There is no usr/lib/*/libkqueue.a in ${LULL_KQUEUE_PREFIX}.")
endif()

# A copy of the archive makes these calls to adapter.c. Unlike the linker's --wrap, that leaves the
# rest of the program alone.
set(renames "")
foreach(name close epoll_create eventfd fcntl getsockopt pipe pthread_detach sigwaitinfo
    timerfd_create)
  list(APPEND renames --redefine-sym ${name}=lull__hooked_${name})
endforeach()
set(hooked ${PROJECT_BINARY_DIR}/libkqueue-hooked.a)
execute_process(COMMAND ${CMAKE_OBJCOPY} ${renames} ${original} ${hooked} COMMAND_ERROR_IS_FATAL ANY)

target_sources(lull PRIVATE ${CMAKE_CURRENT_LIST_DIR}/adapter.c)
target_include_directories(lull PRIVATE ${CMAKE_CURRENT_LIST_DIR})
target_include_directories(lull SYSTEM PRIVATE ${LULL_KQUEUE_PREFIX}/usr/include)
target_link_libraries(lull PUBLIC ${hooked})
list(APPEND lull_system_libraries ${hooked})

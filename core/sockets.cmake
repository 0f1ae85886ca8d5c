set(lull_socket_sources address.c interrupt.c resolve.c socket.c socket_io.c socket_open.c)
list(TRANSFORM lull_socket_sources PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
target_sources(lull PRIVATE ${lull_socket_sources})

# The iocp backend.
target_sources(lull PRIVATE backends/iocp.c backends/iocp_poll.c backends/iocp_timer.c)

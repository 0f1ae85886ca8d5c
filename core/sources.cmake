file(GLOB lull_core_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(lull PRIVATE ${lull_core_sources})

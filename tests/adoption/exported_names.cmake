# Fails if ARCHIVE defines a global name that could clash with one of a program's own.
execute_process(COMMAND ${NM} -g -P ${ARCHIVE} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n[^ \n]+ [A-TV-Z] " names "${symbols}")
if(NOT names MATCHES "lull_run ")
  message(FATAL_ERROR "${NM} did not list lull_run:\n${symbols}")
endif()

# Mach-O puts an underscore first. The others are the compiler's, and are no C programmer's to use.
list(FILTER names EXCLUDE REGEX "^\n(_?lull_|[^ ]*[.]|_+(odr_asan|asan_|covrec_))")
if(names)
  message(FATAL_ERROR "These names do not start with lull_:" ${names})
endif()

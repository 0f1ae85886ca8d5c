/* What the harness's own files share. */
#ifndef LULL_TESTS_HARNESS_PRIVATE_H
#define LULL_TESTS_HARNESS_PRIVATE_H

#include "harness.h"

#define TEST_CHILD_FLAG "--child"
#define TEST_CHILD_LIMIT_MS 60000

/* harness.c */
extern const char *test_program;

/* harness_run.c */
void test_case_begin(void);
void test_case_end(void);

/* harness_posix.c and harness_windows.c */
void test_lock(void);
void test_unlock(void);
void test_crash_quietly(void);
int test_system_surroundings(void);

#endif

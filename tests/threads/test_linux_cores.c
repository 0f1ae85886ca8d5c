/* P2: by default there is one worker for each core that the process may use. */
#define _GNU_SOURCE
#include "tasks.h"

#include <sched.h>

typedef struct census {
    int cores;
    test_atomic inside;
} census;

static int occupies_a_worker(void *arg)
{
    census *all = arg;
    if (test_atomic_add(&all->inside, 1) <= all->cores)
        block_until(&all->inside, all->cores + 1);
    return LULL_OK;
}

static int counts_workers(void *arg)
{
    census *all = arg;
    for (int i = 0; i <= all->cores; i++)
        CHECK_OK(lull_spawn_with(&parallel, NULL, occupies_a_worker, all));
    block_until(&all->inside, all->cores);
    CHECK_OK(lull_sleep(LULL_MS(20)));
    CHECK_EQUAL(test_atomic_add(&all->inside, 1), all->cores + 1);
    return LULL_OK;
}

static void test_p2_the_default_is_one_worker_for_each_usable_core(void)
{
    cpu_set_t allowed;
    SKIP_IF(sched_getaffinity(0, sizeof allowed, &allowed) != 0, "there are too many cores");
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    for (int core = 0; core < CPU_SETSIZE && CPU_COUNT(&chosen) < 2; core++) {
        if (!CPU_ISSET(core, &allowed))
            continue;
        CPU_SET(core, &chosen);
        CHECK_EQUAL(sched_setaffinity(0, sizeof chosen, &chosen), 0);
        census all = {.cores = CPU_COUNT(&chosen)};
        CHECK_OK(test_run_real(counts_workers, &all));
    }
    CHECK_EQUAL(sched_setaffinity(0, sizeof allowed, &allowed), 0);
}

TEST_MAIN(TEST(test_p2_the_default_is_one_worker_for_each_usable_core))

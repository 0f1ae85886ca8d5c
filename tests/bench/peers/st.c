/* State Threads. It has no yield and no channels, and its stacks have no guards. */
#include "meter.h"

#include <st.h>

static void run_in_st(callback *body)
{
    checked(st_init(), "st_init");
    body();
}

static void spawn_and_join(st_thread_t *threads, void *(*fn)(void *))
{
    for (long i = 0; i < workload_size; i++) {
        threads[i] = st_thread_create(fn, NULL, 1, PEER_STACK_SIZE);
        if (!threads[i])
            fail("st_thread_create", "failed");
    }
    for (long i = 0; i < workload_size; i++)
        st_thread_join(threads[i], NULL);
}

static void *trivial(void *arg)
{
    return arg;
}

static void spawn(void)
{
    st_thread_t *threads = allocate(workload_size, sizeof(st_thread_t));
    for (;; count_operations(workload_size))
        spawn_and_join(threads, trivial);
}

static void *sleeper(void *arg)
{
    sleeper_begin();
    st_usleep(SECOND / MICROSECOND);
    sleeper_end();
    return arg;
}

static void sleepers(void)
{
    phase_begin();
    spawn_and_join(allocate(workload_size, sizeof(st_thread_t)), sleeper);
    phase_end();
}

int main(int argc, char **argv)
{
    const workload own[] = {
        {"spawn", spawn, run_in_st}, {"sleepers", sleepers, run_in_st}, {NULL, NULL, NULL}};
    const workload *tables[] = {own, NULL};
    return driver_main(argc, argv, tables);
}

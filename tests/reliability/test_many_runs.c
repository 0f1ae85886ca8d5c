/* Runs start and end while other threads reach into them. LULL_TEST_RUNS sets how many. */
#include "tasks.h"

static int64_t run_count(void)
{
    return test_count("LULL_TEST_RUNS", test_under(TEST_ANY_TOOL) ? 40 : 200);
}

/* One run, as the thread that pesters it sees it. */
typedef struct visit {
    lull_remote *remote;
    lull_future future;
    lull_task victim;
    uint64_t chance;
    test_thread *visitor;
    int accepted; /* the visitor's */
    int served;   /* the run's */
} visit;

static void serves(void *arg)
{
    ((visit *)arg)->served++;
}

static int serves_and_yields(void *arg)
{
    serves(arg);
    return lull_yield();
}

static void serves_by_a_task(void *arg)
{
    CHECK_OK(lull_spawn(NULL, serves_and_yields, arg));
}

/* Returns whether the run was still there. */
static bool pester(visit *own, uint64_t choice)
{
    int status = LULL_OK;
    if (choice == 0) {
        status = lull_remote_complete(own->remote, own->future, NULL);
        CHECK(status == LULL_OK || status == LULL_ALREADY_DONE || status == LULL_CLOSED);
    } else if (choice == 1) {
        status = lull_remote_cancel(own->remote, own->victim);
        CHECK(status == LULL_OK || status == LULL_CLOSED);
    } else {
        status = choice == 2   ? lull_remote_call(own->remote, serves_and_yields, own, NULL)
                 : choice == 3 ? lull_remote_post(own->remote, serves_by_a_task, own)
                               : lull_remote_post(own->remote, serves, own);
        CHECK(status == LULL_OK || status == LULL_CLOSED);
        own->accepted += status == LULL_OK;
    }
    return status != LULL_CLOSED;
}

/* Half the visitors stay until the run has ended, and half leave at any moment. */
static void pesters(void *arg)
{
    visit *own = arg;
    uint64_t patience = test_random_from(&own->chance) % 32;
    CHECK_OK(lull_remote_complete(own->remote, own->future, NULL));
    while (pester(own, test_random_from(&own->chance) % 8) && (patience >= 16 || patience-- > 0))
        continue;
    lull_remote_free(own->remote);
}

static void invite(visit *own)
{
    CHECK_OK(lull_remote_new(&own->remote));
    CHECK_OK(lull_future_new(&own->future));
    own->victim = spawn_with(test_random_below(2) ? &migrating : NULL, sleeps_forever, NULL);
    own->visitor = test_thread_start(pesters, own);
}

static int hosts(void *arg)
{
    visit *own = arg;
    invite(own);
    CHECK_OK(lull_future_wait(own->future, NULL));
    return lull_sleep(LULL_US(test_random_below(50)) - LULL_US(10));
}

static void host_by_steps(visit *own)
{
    lull_run_options options = test_options(NULL);
    CHECK_OK(lull_open(&options));
    invite(own);
    while (lull_future_try_wait(own->future, NULL) == LULL_PENDING)
        CHECK_OK(lull_step(LULL_MS(1)));
    CHECK_OK(lull_close());
}

static void test_e1_runs_end_while_another_thread_posts(void)
{
    int descriptors = 0;
    for (int64_t i = 0; i < run_count() && !test_failed(); i++) {
        visit own = {.chance = test_random()};
        if (i % 4 == 3)
            host_by_steps(&own);
        else
            CHECK_OK(test_run_real(hosts, &own));
        test_thread_join(own.visitor);
        CHECK_EQUAL(own.served, own.accepted);
        CHECK_EQUAL(test_allocations_held(), 0);
        if (i < 4) /* the first run of each kind may leave the C library with one */
            descriptors = test_descriptor_count();
    }
    if (!test_under(TEST_WINDOWS)) /* whose thread pool opens handles when it likes */
        CHECK_AT_MOST(test_descriptor_count(), descriptors);
}

static int ends_with_its_job(void *number)
{
    int result = 0;
    CHECK_OK(lull_offload(returns_its_number, number, &result));
    return result;
}

static int ends_with_its_parallel_task(void *number)
{
    return join(spawn_with(&parallel, returns_its_number, number));
}

static int ends_before_its_parallel_task(void *number)
{
    CHECK_OK(lull_spawn_with(&migrating, NULL, sleeps_forever, NULL));
    return as_number(number);
}

static void ends_runs_at_once(void *unused)
{
    (void)unused;
    lull_task_fn *mains[] = {ends_with_its_job, ends_with_its_parallel_task,
                             ends_before_its_parallel_task};
    for (int i = 0; i < run_count() && !test_failed(); i++)
        CHECK_EQUAL(test_run_real(mains[i % 3], as_pointer(i)), i);
}

/* The waker must touch nothing of a run that its wake-up lets end. */
static void test_p1_runs_on_two_threads_end_on_their_last_wake_up(void)
{
    test_thread *other = test_thread_start(ends_runs_at_once, NULL);
    ends_runs_at_once(NULL);
    test_thread_join(other);
}

TEST_MAIN(TEST(test_e1_runs_end_while_another_thread_posts),
          TEST(test_p1_runs_on_two_threads_end_on_their_last_wake_up))

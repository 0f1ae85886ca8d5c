/* P4: other threads reach a run through a remote. */
#include "tasks.h"

static lull_remote *remote;
static lull_future future;
static uint64_t run_thread;

static void open_remote(void)
{
    run_thread = test_thread_id();
    CHECK_OK(lull_remote_new(&remote));
    CHECK_OK(lull_future_new(&future));
}

/* Waits for the future that a thread running `fn` brings about, and returns its value. */
static int hear_from(void (*fn)(void *arg), void *arg)
{
    test_thread *thread = test_thread_start(fn, arg);
    void *value = NULL;
    CHECK_OK(lull_future_wait(future, &value));
    test_thread_join(thread);
    lull_remote_free(remote);
    return as_number(value);
}

static void completes(void *value)
{
    CHECK_OK(lull_remote_complete(remote, future, value));
}

enum { POSTERS = 3, POSTS = 2000 };
static int arrived[POSTERS];

static void arrives(void *number)
{
    CHECK(test_thread_id() == run_thread);
    CHECK_STATUS(lull_yield(), LULL_NOT_IN_TASK);
    CHECK_EQUAL(as_number(number) / POSTERS, arrived[as_number(number) % POSTERS]++);
    if (arrived[0] + arrived[1] + arrived[2] == POSTERS * POSTS)
        CHECK_OK(lull_future_complete(future, NULL));
}

static void posts_many(void *poster)
{
    for (int i = 0; i < POSTS; i++)
        CHECK_OK(lull_remote_post(remote, arrives, as_pointer(i * POSTERS + as_number(poster))));
}

static int posts_from_a_task(void *poster)
{
    posts_many(poster);
    return LULL_OK;
}

static void test_posts_run_on_the_runs_thread_in_order(void)
{
    open_remote();
    lull_task worker = spawn_with(&parallel, posts_from_a_task, as_pointer(0));
    test_thread *thread = test_thread_start(posts_many, as_pointer(1));
    posts_many(as_pointer(2));
    CHECK_EQUAL(arrived[2], 0);
    CHECK_OK(lull_future_wait(future, NULL));
    CHECK_OK(join(worker));
    test_thread_join(thread);
    lull_remote_free(remote);
}

static void completes_twice(void *value)
{
    test_thread_sleep(LULL_MS(5));
    CHECK_STATUS(lull_future_complete(future, NULL), LULL_NOT_IN_TASK);
    completes(value);
    CHECK_STATUS(lull_remote_complete(remote, future, NULL), LULL_ALREADY_DONE);
    CHECK_STATUS(lull_remote_complete(remote, (lull_future){0}, NULL), LULL_CLOSED);
}

static void test_another_thread_completes_a_future_once(void)
{
    open_remote();
    CHECK_EQUAL(hear_from(completes_twice, as_pointer(7)), 7);
}

static void cancels(void *task)
{
    CHECK_STATUS(lull_cancel(*(lull_task *)task), LULL_NOT_IN_TASK);
    CHECK_OK(lull_remote_cancel(remote, *(lull_task *)task));
    CHECK_STATUS(lull_remote_cancel(remote, (lull_task){0}), LULL_INVALID);
}

static void test_another_thread_cancels_a_task(void)
{
    open_remote();
    const lull_task_options *places[] = {NULL, &parallel, &migrating};
    for (size_t i = 0; i < 30; i++) {
        lull_task task = spawn_with(places[i % 3], sleeps_forever, NULL);
        test_thread *thread = test_thread_start(cancels, &task);
        CHECK_STATUS(join(task), LULL_CANCELLED);
        test_thread_join(thread);
    }
    lull_remote_free(remote);
}

static int sleeps_at_home(void *number)
{
    CHECK(test_thread_id() == run_thread);
    CHECK_STATUS(lull_remote_call(remote, returns_its_number, NULL, NULL), LULL_INVALID);
    CHECK_OK(lull_sleep(LULL_US(100)));
    return as_number(number);
}

static int calls_from_a_task(void *unused)
{
    return lull_remote_call(remote, sleeps_at_home, unused, NULL);
}

static void calls(void *value)
{
    for (int number = -5; number < 5; number++) {
        int result = 0;
        CHECK_OK(lull_remote_call(remote, sleeps_at_home, as_pointer(number), &result));
        CHECK_EQUAL(result, number);
    }
    CHECK_OK(test_run_real(calls_from_a_task, NULL));
    completes(value);
}

static void test_another_thread_or_another_run_calls_a_task(void)
{
    open_remote();
    CHECK_STATUS(join(spawn_with(&parallel, calls_from_a_task, NULL)), LULL_INVALID);
    CHECK_EQUAL(hear_from(calls, as_pointer(7)), 7);
    CHECK_TEXT(test_log(), "");
}

static int calls_from_a_job(void *number)
{
    int result = 0;
    CHECK_OK(lull_remote_call(remote, returns_its_number, number, &result));
    return result;
}

static void test_an_offloaded_job_calls_back_into_its_run(void)
{
    open_remote();
    int result = 0;
    CHECK_OK(lull_offload(calls_from_a_job, as_pointer(7), &result));
    CHECK_EQUAL(result, 7);
    lull_remote_free(remote);
}

static void posts_itself(void *going)
{
    if (*(bool *)going)
        CHECK_OK(lull_remote_post(remote, posts_itself, going));
}

static void test_o4_a_callback_that_posts_itself_starves_nobody(void)
{
    static bool going = true;
    open_remote();
    posts_itself(&going);
    CHECK_OK(lull_sleep(LULL_MS(2)));
    CHECK_OK(lull_yield());
    going = false;
    lull_remote_free(remote);
}

static void test_o4_a_yielding_task_hears_from_another_thread(void)
{
    open_remote();
    test_thread *thread = test_thread_start(completes, NULL);
    while (lull_future_try_wait(future, NULL) == LULL_PENDING)
        CHECK_OK(lull_yield());
    test_thread_join(thread);
    lull_remote_free(remote);
}

static void spawns_a_tracer(void *letter)
{
    CHECK_OK(lull_spawn(NULL, traces_its_letter, letter));
}

static int posts_and_ends(void *task)
{
    open_remote();
    *(lull_task *)task = spawn(sleeps_forever, NULL);
    return lull_remote_post(remote, spawns_a_tracer, as_pointer('a'));
}

static void test_e1_an_accepted_post_runs_and_then_the_remote_is_closed(void)
{
    lull_task task = {0};
    CHECK_OK(test_run_real(posts_and_ends, &task));
    CHECK_STATUS(lull_remote_post(remote, spawns_a_tracer, as_pointer('x')), LULL_CLOSED);
    CHECK_STATUS(lull_remote_call(remote, traces_its_letter, as_pointer('x'), NULL), LULL_CLOSED);
    CHECK_STATUS(lull_remote_complete(remote, future, NULL), LULL_CLOSED);
    CHECK_STATUS(lull_remote_cancel(remote, task), LULL_CLOSED);
    CHECK_TRACE("a");
    lull_remote_free(remote);
}

static test_thread *completer;

static int hears_from_a_thread(void *value)
{
    completer = test_thread_start(completes, value);
    return lull_future_wait(future, NULL);
}

static int hears_behind_a_shield(void *value)
{
    return CHECK_OK(lull_shield(hears_from_a_thread, value)) ? traces("h") : LULL_OK;
}

static void spawns_a_listener(void *value)
{
    CHECK_OK(lull_spawn(NULL, hears_behind_a_shield, value));
}

static int posts_a_listener_and_ends(void *value)
{
    open_remote();
    return lull_remote_post(remote, spawns_a_listener, value);
}

static void test_e1_a_task_from_the_last_post_can_still_be_reached(void)
{
    CHECK_OK(test_run_real(posts_a_listener_and_ends, NULL));
    CHECK_TRACE("h");
    test_thread_join(completer);
    lull_remote_free(remote);
}

static int lets_main_end(void *unused)
{
    CHECK_OK(lull_future_complete(future, NULL));
    return sleeps_forever(unused);
}

static void calls_across_the_end(void *unused)
{
    int result = 0;
    CHECK_OK(lull_remote_call(remote, lets_main_end, unused, &result));
    CHECK_STATUS(result, LULL_CANCELLED);
    lull_remote_free(remote);
}

static int ends_under_a_caller(void *thread)
{
    open_remote();
    *(test_thread **)thread = test_thread_start(calls_across_the_end, NULL);
    return lull_future_wait(future, NULL);
}

static void test_e1_the_end_of_a_run_releases_a_blocked_caller(void)
{
    test_thread *thread = NULL;
    if (CHECK_OK(test_run_real(ends_under_a_caller, (void *)&thread)))
        test_thread_join(thread);
}

CASE_IN_RUN(test_t4_another_thread_gets_its_grace, .virtual_clock = true, .grace = LULL_SECONDS(30))
{
    open_remote();
    lull_deadline_push(lull_after(1));
    CHECK_EQUAL(hear_from(completes_twice, as_pointer(7)), 7);
    CHECK_EQUAL(lull_now().ns, 0);
}

CASE_IN_RUN(test_t4_a_silent_remote_does_not_stop_the_clock, .virtual_clock = true, .grace = 1000)
{
    open_remote();
    CHECK_OK(lull_sleep(HOUR));
    CHECK_OK(join(spawn_with(&parallel, runs_errand, &(errand){.duration = 1})));
    CHECK_EQUAL(lull_now().ns, HOUR + 1);
    lull_remote_free(remote);
}

static int meddles(void *task)
{
    CHECK(lull_cancel(*(lull_task *)task) != LULL_OK);
    CHECK(lull_future_complete(future, NULL) != LULL_OK);
    lull_future_free(future);
    return LULL_OK;
}

static void runs_a_meddler(void *task)
{
    CHECK_OK(test_run_real(meddles, task));
    completes(as_pointer(7));
}

static void test_p4_another_run_needs_the_remote_too(void)
{
    open_remote();
    lull_task task = spawn(sleeps_forever, NULL);
    CHECK_EQUAL(hear_from(runs_a_meddler, &task), 7);
    CHECK_OK(lull_yield());
    CHECK(!has_ended(task));
}

static void test_bad_arguments_are_refused(void)
{
    CHECK_STATUS(lull_remote_new(NULL), LULL_INVALID);
    CHECK_STATUS(lull_remote_post(NULL, completes, NULL), LULL_INVALID);
    CHECK_STATUS(lull_remote_call(NULL, sleeps_forever, NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_remote_complete(NULL, (lull_future){0}, NULL), LULL_INVALID);
    CHECK_STATUS(lull_remote_cancel(NULL, (lull_task){0}), LULL_INVALID);
    lull_remote_free(NULL);
    open_remote();
    CHECK_STATUS(lull_remote_post(remote, NULL, NULL), LULL_INVALID);
    CHECK_STATUS(lull_remote_call(remote, NULL, NULL, NULL), LULL_INVALID);
    lull_remote_free(remote);
}

static void test_a_remote_needs_a_run(void)
{
    CHECK_STATUS(lull_remote_new(&remote), LULL_NOT_IN_TASK);
}

TEST_MAIN(TEST_IN_REAL_RUN(test_posts_run_on_the_runs_thread_in_order),
          TEST_IN_REAL_RUN(test_another_thread_completes_a_future_once),
          TEST_IN_REAL_RUN(test_another_thread_cancels_a_task),
          TEST_IN_REAL_RUN(test_another_thread_or_another_run_calls_a_task),
          TEST_IN_REAL_RUN(test_an_offloaded_job_calls_back_into_its_run),
          TEST_IN_REAL_RUN(test_o4_a_callback_that_posts_itself_starves_nobody),
          TEST_IN_REAL_RUN(test_o4_a_yielding_task_hears_from_another_thread),
          TEST(test_e1_an_accepted_post_runs_and_then_the_remote_is_closed),
          TEST(test_e1_a_task_from_the_last_post_can_still_be_reached),
          TEST(test_e1_the_end_of_a_run_releases_a_blocked_caller),
          TEST(test_t4_another_thread_gets_its_grace),
          TEST(test_t4_a_silent_remote_does_not_stop_the_clock),
          TEST_IN_REAL_RUN(test_p4_another_run_needs_the_remote_too),
          TEST_IN_REAL_RUN(test_bad_arguments_are_refused), TEST(test_a_remote_needs_a_run))

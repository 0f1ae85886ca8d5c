/* E2 and T4 with several threads: the run knows exactly when every task waits. */
#include "tasks.h"

static int run_on_workers(bool virtual_clock, lull_task_fn *fn, void *arg)
{
    return test_run_with(&(lull_run_options){.workers = 3, .virtual_clock = virtual_clock}, fn,
                         arg);
}

enum { DINERS = 3 };
static lull_mutex forks[DINERS];
static lull_event all_seated;
static test_atomic seated;

static int dines(void *seat)
{
    CHECK_OK(lull_mutex_lock(forks[as_number(seat)]));
    if (test_atomic_add(&seated, 1) % DINERS == 0)
        CHECK_OK(lull_event_set(all_seated));
    CHECK_OK(lull_event_wait(all_seated));
    return lull_mutex_lock(forks[(as_number(seat) + 1) % DINERS]);
}

static int lays_the_table(lull_group *group, void *unused)
{
    (void)unused;
    CHECK_OK(lull_event_new(&all_seated));
    for (int i = 0; i < DINERS; i++)
        CHECK_OK(lull_mutex_new(&forks[i]));
    for (int i = 0; i < DINERS; i++) {
        lull_task_options options = {.name = "diner", .parallel = i > 0, .migrate = i > 1};
        CHECK_OK(lull_group_spawn_with(group, &options, NULL, dines, as_pointer(i)));
    }
    return LULL_OK;
}

static int hosts_a_dinner(void *unused)
{
    return lull_scope(lays_the_table, unused);
}

static void test_e2_a_cycle_across_threads_is_reported_with_its_tasks(void)
{
    for (int i = 0; i < 10; i++) {
        test_log_clear();
        CHECK_STATUS(run_on_workers(i % 2, hosts_a_dinner, NULL), LULL_DEADLOCK);
        CHECK_EQUAL(test_log_count("'diner': waiting for a mutex"), DINERS);
        CHECK_EQUAL(test_log_count("'diner': holds the mutex"), DINERS);
    }
}

static int dawdles(void *done)
{
    test_thread_sleep(LULL_MS(5));
    test_atomic_add(done, 1);
    return LULL_OK;
}

static int naps(void *done)
{
    CHECK_OK(lull_sleep(LULL_MS(5)));
    test_atomic_add(done, 1);
    return LULL_OK;
}

static int offloads(void *done)
{
    return lull_offload(dawdles, done, NULL);
}

typedef struct last_hope {
    lull_task_fn *fn;
    test_atomic done;
} last_hope;

static int outlasts_its_last_hope(void *arg)
{
    last_hope *hope = arg;
    CHECK_OK(lull_spawn_with(&parallel, NULL, hope->fn, &hope->done));
    CHECK_STATUS(lull_sleep(LULL_FOREVER), LULL_CANCELLED);
    CHECK_EQUAL(test_atomic_load(&hope->done), 1);
    return LULL_OK;
}

static void test_e2_the_alarm_waits_for_work_timers_and_jobs_on_workers(void)
{
    lull_task_fn *hopes[] = {dawdles, naps, offloads};
    for (size_t i = 0; i < 2 * COUNT_OF(hopes); i++) {
        last_hope hope = {.fn = hopes[i / 2]};
        CHECK_STATUS(run_on_workers(i % 2, outlasts_its_last_hope, &hope), LULL_DEADLOCK);
    }
}

static test_atomic letting_go;

static void lets_go(void *remote)
{
    dawdles(&letting_go);
    lull_remote_free(remote);
}

static int outlasts_a_remote(void *thread)
{
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    test_atomic_store(&letting_go, 0);
    *(test_thread **)thread = test_thread_start(lets_go, remote);
    CHECK_STATUS(lull_join(spawn_with(&parallel, sleeps_forever, NULL), NULL), LULL_CANCELLED);
    CHECK_EQUAL(test_atomic_load(&letting_go), 1);
    return LULL_OK;
}

static void test_e2_the_alarm_comes_when_the_last_remote_is_freed(void)
{
    for (int i = 0; i < 2; i++) {
        test_thread *thread = NULL;
        CHECK_STATUS(run_on_workers(i, outlasts_a_remote, (void *)&thread), LULL_DEADLOCK);
        test_thread_join(thread);
    }
}

static int waits_under_a_shield(void *status)
{
    *(int *)status = lull_shield(sleeps_forever, NULL);
    return LULL_OK;
}

static int waits_for_a_shielded_task(void *status)
{
    return lull_join(spawn_with(&parallel, waits_under_a_shield, status), NULL);
}

static void test_e2_a_shielded_wait_on_a_worker_is_told_of_the_deadlock(void)
{
    int status = LULL_OK;
    CHECK_STATUS(run_on_workers(false, waits_for_a_shielded_task, &status), LULL_DEADLOCK);
    CHECK_STATUS(status, LULL_DEADLOCK);
}

static int gives_up_an_hours_sleep(void *unused)
{
    lull_task napper = spawn_with(&migrating, runs_errand, &(errand){HOUR, 0, 0});
    CHECK_OK(lull_sleep(LULL_MS(5)));
    CHECK_OK(lull_cancel(napper));
    CHECK_STATUS(join(napper), LULL_CANCELLED);
    return sleeps_forever(unused);
}

static void test_e2_a_cancelled_timer_on_a_worker_hides_no_deadlock(void)
{
    CHECK_STATUS(run_on_workers(false, gives_up_an_hours_sleep, NULL), LULL_DEADLOCK);
}

enum { RING = 4, LAPS = 150 };
static lull_channel ring[RING];

/* The pauses leave the other threads at every stage of falling asleep. */
static int relays(void *place)
{
    int own = as_number(place);
    for (int lap = 0; lap < LAPS; lap++) {
        if ((own > 0 || lap > 0) && !CHECK_OK(lull_channel_receive(ring[own], NULL)))
            break;
        test_spin((lull_duration)test_random_below(UINT64_C(1) << test_random_below(18)));
        CHECK_OK(lull_channel_send(ring[(own + 1) % RING], NULL));
    }
    return LULL_OK;
}

static int passes_a_token(void *unused)
{
    (void)unused;
    const lull_task_options *places[RING] = {NULL, &parallel, &migrating, &parallel};
    lull_task tasks[RING];
    for (int i = 0; i < RING; i++)
        CHECK_OK(lull_channel_new(&ring[i], 0, i == 0));
    for (int i = 0; i < RING; i++)
        tasks[i] = spawn_with(places[i], relays, as_pointer(i));
    for (int i = 0; i < RING; i++)
        CHECK_OK(join(tasks[i]));
    return LULL_OK;
}

static void test_e2_a_wake_up_in_flight_is_neither_lost_nor_a_deadlock(void)
{
    CHECK_OK(run_on_workers(false, passes_a_token, NULL));
}

CASE_IN_RUN(test_t4_a_wake_up_in_flight_holds_the_clock, .workers = 3, .virtual_clock = true)
{
    lull_deadline_push(lull_after(1));
    CHECK_OK(passes_a_token(NULL));
    CHECK_EQUAL(lull_now().ns, 0);
}

enum { SLEEPERS = 6 };

static int takes_every_sixth_instant(void *number)
{
    for (int i = 0; i < 5; i++) {
        lull_time instant = {LULL_SECONDS(i * SLEEPERS + as_number(number) + 1)};
        CHECK_OK(lull_sleep_until(instant));
        test_trace((char)('a' + as_number(number)));
        test_thread_sleep(LULL_US(test_random_below(300)));
        CHECK_EQUAL(lull_now().ns, instant.ns);
    }
    return LULL_OK;
}

CASE_IN_RUN(test_t4_every_thread_shares_one_virtual_clock, .workers = 3, .virtual_clock = true)
{
    const lull_task_options *places[] = {&parallel, &migrating, NULL};
    lull_task tasks[SLEEPERS];
    for (int i = 0; i < SLEEPERS; i++)
        tasks[i] = spawn_with(places[i % 3], takes_every_sixth_instant, as_pointer(i));
    for (int i = 0; i < SLEEPERS; i++)
        CHECK_OK(join(tasks[i]));
    CHECK_TRACE("abcdefabcdefabcdefabcdefabcdef");
}

static void sets(void *event)
{
    CHECK_OK(lull_event_set(*(lull_event *)event));
}

static int waits_for_a_due_timer(void *unused)
{
    (void)unused;
    lull_timer timer = {0};
    lull_event fired = new_event();
    CHECK_OK(lull_timer_start(&timer, lull_now(), sets, &fired));
    return lull_event_wait(fired);
}

CASE_IN_RUN(test_t5_a_due_timer_on_a_worker_fires_while_the_clock_is_held, .virtual_clock = true)
{
    lull_task waiter = spawn_with(&parallel, waits_for_a_due_timer, NULL);
    for (int64_t end = test_clock() + LULL_SECONDS(30); !has_ended(waiter) && test_clock() < end;)
        CHECK_OK(lull_yield());
    CHECK(has_ended(waiter));
    CHECK_OK(join(waiter));
}

TEST_MAIN(TEST(test_e2_a_cycle_across_threads_is_reported_with_its_tasks),
          TEST(test_e2_the_alarm_waits_for_work_timers_and_jobs_on_workers),
          TEST(test_e2_the_alarm_comes_when_the_last_remote_is_freed),
          TEST(test_e2_a_shielded_wait_on_a_worker_is_told_of_the_deadlock),
          TEST(test_e2_a_cancelled_timer_on_a_worker_hides_no_deadlock),
          TEST(test_e2_a_wake_up_in_flight_is_neither_lost_nor_a_deadlock),
          TEST(test_t4_a_wake_up_in_flight_holds_the_clock),
          TEST(test_t4_every_thread_shares_one_virtual_clock),
          TEST(test_t5_a_due_timer_on_a_worker_fires_while_the_clock_is_held))

/* E1 and E2: the end of a run, and deadlock. */
#include "actors.h"

static void test_e1_the_run_returns_the_result_of_main(void)
{
    CHECK_EQUAL(lull_run(returns, &(int){42}), 42);
    CHECK_EQUAL(lull_run_with(NULL, returns, &(int){-1}), -1);
    CHECK_EQUAL(lull_run_with(&(lull_run_options){0}, returns, &(int){7}), 7);
    CHECK_EQUAL(test_run_real(returns, &(int){-1}), -1);
    CHECK_TEXT(test_log(), "");
}

static int sleeps_briefly(void *unused)
{
    (void)unused;
    return lull_sleep(LULL_US(1)) == LULL_OK ? 7 : -1;
}

static void test_block_on_starts_a_run_on_a_plain_thread(void)
{
    CHECK_EQUAL(lull_block_on(sleeps_briefly, NULL), 7);
}

static void test_block_on_is_a_direct_call_in_a_task(void)
{
    CHECK_EQUAL(lull_block_on(sleeps_briefly, NULL), 7);
    CHECK_EQUAL(lull_now().ns, LULL_US(1));
    CHECK_EQUAL(read_counters().tasks_spawned, 1);
}

/* The first two tasks end and leave their records free, so age and address disagree. */
static int leaves_sleepers(void *unused)
{
    (void)unused;
    static sleeper plans[] = {{'a', 3 * HOUR, 0}, {'b', HOUR, 0}, {'c', 2 * HOUR, 0}};
    lull_task first = spawn(returns, &(int){0});
    lull_task second = spawn(returns, &(int){0});
    spawn(sleeps_and_traces, &plans[0]);
    CHECK_OK(join(first));
    CHECK_OK(join(second));
    CHECK_OK(lull_spawn(NULL, sleeps_and_traces, &plans[1]));
    spawn(sleeps_and_traces, &plans[2]);
    return lull_sleep(1);
}

static void test_e1_the_others_are_cancelled_oldest_first(void)
{
    CHECK_OK(test_run_virtual(leaves_sleepers, NULL));
    CHECK_TRACE("ABC");
    CHECK_TEXT(test_log(), "");
}

/* Spawns a task and returns, so that the task starts when the run is ending. */
typedef struct heir {
    const char *name;
    lull_task_fn *fn;
    void *arg;
} heir;

static int leaves_an_heir(void *arg)
{
    heir *plan = arg;
    return lull_spawn_with(&(lull_task_options){.name = plan->name}, NULL, plan->fn, plan->arg);
}

static void test_e1_later_tasks_start_cancelled(void)
{
    heir second = {"second", sleeps_and_traces, &(sleeper){'a', HOUR, 0}};
    CHECK_OK(test_run_virtual(leaves_an_heir, &(heir){"first", leaves_an_heir, &second}));
    CHECK_TRACE("A");
}

static int shields(void *plan)
{
    return lull_shield(sleeps_and_traces, plan);
}

static void test_e1_the_run_waits_for_shielded_work(void)
{
    CHECK_OK(test_run_virtual(leaves_an_heir, &(heir){"slow", shields, &(sleeper){'a', HOUR, 0}}));
    CHECK_TRACE("a");
}

static int leaves_one_of_everything(void *unused)
{
    (void)unused;
    lull_channel channel;
    lull_socket socket;
    lull_address address;
    new_event();
    CHECK_OK(lull_channel_new(&channel, 100, 100));
    CHECK_OK(lull_address_parse(&address, "127.0.0.1", 0));
    CHECK_OK(lull_bind_udp(NULL, &socket, &address));
    CHECK_OK(lull_offload(returns, &(int){0}, NULL));
    CHECK_OK(lull_spawn_with(&(lull_task_options){.parallel = true}, NULL, sleeps_an_hour, NULL));
    spawn(sleeps_forever, NULL);
    return lull_sleep(LULL_MS(1));
}

/* The first run may make the system start things of its own, which stay. */
static void test_e1_every_thread_descriptor_and_byte_is_released(void)
{
    int threads = test_thread_count();
    CHECK_OK(test_run_real(leaves_one_of_everything, NULL));
    int descriptors = test_descriptor_count();
    for (int i = 0; i < 3; i++)
        CHECK_OK(test_run_real(leaves_one_of_everything, NULL));
    CHECK_AT_LEAST(test_allocations(), 1);
    CHECK_EQUAL(test_allocations_held(), 0);
    if (test_under(TEST_WINDOWS))
        return; /* the system's own pool keeps threads and handles for a while */
    CHECK_EQUAL(test_descriptor_count(), descriptors);
    for (int i = 0; i < 5000 && test_thread_count() > threads; i++)
        test_thread_sleep(LULL_MS(1));
    CHECK_AT_MOST(test_thread_count(), threads);
}

static int fills_its_stack(void *unused)
{
    (void)unused;
    return call_at_depth(16384, sleeps_an_hour);
}

static int reads_a_local_of_main(void *local)
{
    CHECK_STATUS(lull_sleep(HOUR), LULL_CANCELLED);
    lull_task task;
    CHECK_OK(lull_spawn_with(&(lull_task_options){.stack_size = (size_t)8 << 20}, &task,
                             fills_its_stack, NULL));
    CHECK_STATUS(lull_join(task, NULL), LULL_CANCELLED);
    CHECK_EQUAL(*(volatile int *)local, 12345);
    return LULL_OK;
}

/* The local is far below the top, where the code that ends a task does not reach. */
static int lends_a_local(void *unused)
{
    (void)unused;
    int local = 12345;
    spawn(reads_a_local_of_main, &local);
    return lull_yield();
}

static int lends_a_deep_local(void *unused)
{
    (void)unused;
    return call_at_depth(8192, lends_a_local);
}

static void test_e1_the_stack_of_main_is_not_reused(void)
{
    SKIP_IF(test_under(TEST_ASAN | TEST_VALGRIND), "the tool forbids reading a dead frame");
    CHECK_OK(test_run_virtual(lends_a_deep_local, NULL));
}

static void test_e1_the_failure_of_a_detached_task_is_logged(void)
{
    lull_task early = spawn_named("early", returns, &(int){LULL_TIMED_OUT});
    lull_task late = spawn_named("late", returns, &(int){-22});
    CHECK_OK(lull_detach(early));
    CHECK_OK(lull_spawn_with(&(lull_task_options){.name = "born"}, NULL, returns, &(int){-1}));
    CHECK_OK(lull_yield());
    CHECK_EQUAL(test_log_count("late"), 0);
    CHECK_OK(lull_detach(late));
    CHECK_EQUAL(test_log_count("early"), 1);
    CHECK_EQUAL(test_log_count("born"), 1);
    CHECK_EQUAL(test_log_count("late"), 1);
    CHECK_CONTAINS(test_log(), lull_strerror(LULL_TIMED_OUT));
    CHECK_CONTAINS(test_log(), "-22");
}

static void test_e1_success_cancellation_and_joined_failures_are_not_logged(void)
{
    CHECK_OK(lull_spawn(NULL, returns, &(int){1}));
    CHECK_OK(lull_spawn(NULL, returns, &(int){LULL_CANCELLED}));
    CHECK_EQUAL(join(spawn(returns, &(int){-1})), -1);
    CHECK_TEXT(test_log(), "");
}

static void child_logs_by_default(void)
{
    lull_run(leaves_an_heir, &(heir){"unlucky", returns, &(int){-1}});
}

static void test_e1_the_default_log_is_standard_error(void)
{
    test_child child;
    test_child_run(&child, "child_logs_by_default");
    CHECK_EQUAL(child.code, 0);
    CHECK_CONTAINS(child.output, "unlucky");
}

static void check_deadlock_on_both_clocks(lull_task_fn *fn, const char *trace)
{
    CHECK_STATUS(test_run_virtual(fn, NULL), LULL_DEADLOCK);
    CHECK_TRACE(trace);
    CHECK_STATUS(test_run_real(fn, NULL), LULL_DEADLOCK);
    CHECK_TRACE(trace);
}

static int awaits_an_endless_sleeper(void *unused)
{
    (void)unused;
    static sleeper plan = {'a', LULL_FOREVER, 0};
    CHECK_STATUS(lull_await(spawn(sleeps_and_traces, &plan), NULL), LULL_CANCELLED);
    return traces("m");
}

static void test_e2_a_deadlock_unwinds_oldest_first(void)
{
    check_deadlock_on_both_clocks(awaits_an_endless_sleeper, "mA");
}

static int makes_a_cycle(void *unused)
{
    (void)unused;
    static lull_task tasks[2];
    tasks[0] = spawn(awaits_task, &tasks[1]);
    tasks[1] = spawn(awaits_task, &tasks[0]);
    CHECK_STATUS(lull_join(tasks[0], NULL), LULL_CANCELLED);
    return traces("m");
}

static void test_e2_tasks_that_await_each_other_are_a_deadlock(void)
{
    check_deadlock_on_both_clocks(makes_a_cycle, "m");
}

static int joins(void *task)
{
    return lull_join(*(lull_task *)task, NULL);
}

static int joins_in_a_ring(void *unused)
{
    (void)unused;
    static lull_task tasks[3];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = spawn(joins, &tasks[(i + 1) % COUNT_OF(tasks)]);
    return traces("m");
}

static void test_e2_a_ring_of_joins_is_broken(void)
{
    check_deadlock_on_both_clocks(joins_in_a_ring, "m");
}

enum { PAIRS = 50 };

static int traces_the_end_of_its_join(void *task)
{
    test_trace(joins(task) == LULL_DEADLOCK ? 'd' : 'j');
    return LULL_OK;
}

static int joins_in_pairs(void *unused)
{
    (void)unused;
    static lull_task tasks[2 * PAIRS];
    for (size_t i = 0; i < COUNT_OF(tasks); i++)
        tasks[i] = spawn(traces_the_end_of_its_join, &tasks[i ^ 1]);
    return LULL_OK;
}

/* A verdict for each ring would take quadratic time. */
static void test_e2_one_verdict_breaks_every_ring(void)
{
    char trace[2 * PAIRS + 1] = {0};
    for (int i = 0; i < 2 * PAIRS; i++)
        trace[i] = i < PAIRS ? 'd' : 'j';
    check_deadlock_on_both_clocks(joins_in_pairs, trace);
}

static int joins_its_parent(lull_group *group, void *parent)
{
    return lull_group_spawn(group, joins, parent);
}

static int is_joined_by_its_member(void *self)
{
    lull_scope(joins_its_parent, self);
    return traces("p");
}

static int makes_a_ring_through_a_scope(void *unused)
{
    static lull_task parent;
    parent = spawn(is_joined_by_its_member, &parent);
    return sleeps_forever(unused);
}

static void test_e2_a_ring_through_a_scope_is_broken(void)
{
    check_deadlock_on_both_clocks(makes_a_ring_through_a_scope, "p");
}

static int sticks_behind_a_shield(void *unused)
{
    CHECK_STATUS(lull_shield(sleeps_forever, unused), LULL_DEADLOCK);
    CHECK_STATUS(lull_shield(sleeps_forever, unused), LULL_DEADLOCK);
    return traces("s");
}

static void test_e2_shielded_waits_fail_when_it_sticks_again(void)
{
    check_deadlock_on_both_clocks(sticks_behind_a_shield, "s");
}

static int sticks_after_main(void *unused)
{
    return lull_spawn(NULL, sticks_behind_a_shield, unused);
}

static void test_e2_a_deadlock_after_main_has_returned_is_reported(void)
{
    check_deadlock_on_both_clocks(sticks_after_main, "s");
}

static int waits_behind_a_shield(void *event)
{
    CHECK_OK(lull_shield(waits_for_event, event));
    return traces("w");
}

static int sets_the_event_while_unwinding(void *unused)
{
    static lull_event event;
    event = new_event();
    spawn(waits_behind_a_shield, &event);
    CHECK_STATUS(sleeps_forever(unused), LULL_CANCELLED);
    return lull_event_set(event);
}

static void test_e2_a_shield_holds_while_the_unwinding_makes_progress(void)
{
    check_deadlock_on_both_clocks(sets_the_event_while_unwinding, "w");
}

static int waits_beside_what_cannot_wake_it(void *unused)
{
    static lull_timer stopped;
    static lull_timer endless;
    lull_remote *remote = NULL;
    CHECK_OK(lull_timer_start(&stopped, lull_after(HOUR), callback_traces, "x"));
    CHECK_OK(lull_timer_stop(&stopped));
    CHECK_OK(lull_timer_start(&endless, LULL_NEVER, callback_traces, "y"));
    lull_time previous = lull_deadline_push(lull_after(HOUR));
    CHECK_OK(lull_sleep(1));
    lull_deadline_pop(previous);
    CHECK_OK(lull_remote_new(&remote));
    lull_remote_free(remote);
    CHECK_OK(lull_offload(returns, &(int){0}, NULL));
    lull_task cancelled = spawn(sleeps_an_hour, NULL);
    CHECK_OK(lull_yield());
    CHECK_OK(lull_cancel(cancelled));
    return sleeps_forever(unused);
}

static void test_e2_what_is_over_or_never_comes_hides_no_deadlock(void)
{
    check_deadlock_on_both_clocks(waits_beside_what_cannot_wake_it, "");
}

static void sets(void *event)
{
    CHECK_OK(lull_event_set(*(lull_event *)event));
}

static void test_e2_a_timer_or_a_deadline_is_no_deadlock(void)
{
    lull_event event = new_event();
    lull_timer timer = {0};
    CHECK_OK(lull_timer_start(&timer, lull_after(LULL_MS(2)), sets, &event));
    CHECK_OK(lull_event_wait(event));
    lull_deadline_push(lull_after(LULL_MS(2)));
    CHECK_STATUS(lull_sleep(LULL_FOREVER), LULL_TIMED_OUT);
}

static void frees_late(void *remote)
{
    test_thread_sleep(LULL_MS(30));
    test_trace('f');
    lull_remote_free(remote);
}

static int waits_while_a_remote_exists(void *unused)
{
    lull_remote *remote = NULL;
    CHECK_OK(lull_remote_new(&remote));
    test_thread *thread = test_thread_start(frees_late, remote);
    CHECK_STATUS(sleeps_forever(unused), LULL_CANCELLED);
    test_trace('m');
    test_thread_join(thread);
    return LULL_OK;
}

static void test_e2_a_remote_puts_off_the_verdict_until_it_is_freed(void)
{
    check_deadlock_on_both_clocks(waits_while_a_remote_exists, "fm");
}

TEST_MAIN(TEST(test_e1_the_run_returns_the_result_of_main),
          TEST(test_block_on_starts_a_run_on_a_plain_thread),
          TEST_IN_VIRTUAL_RUN(test_block_on_is_a_direct_call_in_a_task),
          TEST(test_e1_the_others_are_cancelled_oldest_first),
          TEST(test_e1_later_tasks_start_cancelled), TEST(test_e1_the_run_waits_for_shielded_work),
          TEST(test_e1_every_thread_descriptor_and_byte_is_released),
          TEST(test_e1_the_stack_of_main_is_not_reused),
          TEST_IN_VIRTUAL_RUN(test_e1_the_failure_of_a_detached_task_is_logged),
          TEST_IN_VIRTUAL_RUN(test_e1_success_cancellation_and_joined_failures_are_not_logged),
          TEST(test_e1_the_default_log_is_standard_error),
          TEST(test_e2_a_deadlock_unwinds_oldest_first),
          TEST(test_e2_tasks_that_await_each_other_are_a_deadlock),
          TEST(test_e2_a_ring_of_joins_is_broken), TEST(test_e2_one_verdict_breaks_every_ring),
          TEST(test_e2_a_ring_through_a_scope_is_broken),
          TEST(test_e2_shielded_waits_fail_when_it_sticks_again),
          TEST(test_e2_a_deadlock_after_main_has_returned_is_reported),
          TEST(test_e2_a_shield_holds_while_the_unwinding_makes_progress),
          TEST(test_e2_what_is_over_or_never_comes_hides_no_deadlock),
          TEST_IN_REAL_RUN(test_e2_a_timer_or_a_deadline_is_no_deadlock),
          TEST(test_e2_a_remote_puts_off_the_verdict_until_it_is_freed),
          TEST_CHILD(child_logs_by_default))

/* backends/backend.h, sentence by sentence, on whichever backend was built. */
#include "backends/backend.h"
#include "harness.h"
#include "platform/platform.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static lull__backend *backend;
static lull__watch *watch; /* on `near` */
static int near, far;      /* the two ends of a stream */
static int descriptors_before;

static void set_up(void)
{
    descriptors_before = test_descriptor_count();
    backend = calloc(1, lull__backend_size());
    watch = calloc(1, lull__watch_size());
    int ends[2];
    if (!backend || !watch || !CHECK_OK(lull__backend_open(backend)) ||
        !CHECK_EQUAL(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0))
        abort();
    watch->descriptor = near = ends[0];
    far = ends[1];
    fcntl(near, F_SETFL, O_NONBLOCK);
    fcntl(far, F_SETFL, O_NONBLOCK);
}

static void tear_down(void)
{
    if (watch)
        CHECK_OK(lull__backend_detach(backend, watch));
    lull__backend_close(backend);
    close(near);
    close(far);
    free(watch);
    free(backend);
    CHECK_EQUAL(test_descriptor_count(), descriptors_before);
}

/* Returns what finished on the watch. */
static int wait_once(int64_t deadline)
{
    lull__finished finished = {0};
    CHECK_OK(lull__backend_wait(backend, deadline, &finished));
    if (!finished.first)
        return 0;
    CHECK(finished.first == watch && !finished.first->next);
    int what = finished.first->finished;
    finished.first->finished = 0;
    return what;
}

/* A wait may return early, but one that keeps doing so is spinning. */
static int wait_for(lull_duration duration)
{
    int64_t deadline = lull__clock() + duration;
    int what = 0;
    int waits = 0;
    for (; !what && lull__clock() < deadline; waits++)
        what = wait_once(deadline);
    CHECK_AT_MOST(waits, 5);
    return what;
}

static bool becomes_ready(int direction)
{
    int status = lull__backend_submit(backend, watch, direction);
    return status == LULL_OK ||
           (CHECK_STATUS(status, LULL_PENDING) && wait_for(LULL_SECONDS(10)) == direction);
}

static void put(const char *text, int size)
{
    CHECK_EQUAL(write(far, text, (size_t)size), size);
}

static ssize_t drain(int descriptor)
{
    static char bytes[65536];
    return read(descriptor, bytes, sizeof bytes);
}

static void fill(void)
{
    static const char bytes[4096];
    while (write(near, bytes, sizeof bytes) > 0)
        continue;
}

/* ---- Time and wakes ---- */

static void test_a_wait_blocks_until_its_deadline(void)
{
    set_up();
    wait_once(0);
    wait_once(1);
    for (lull_duration duration = 1; duration < LULL_MS(5); duration *= 4)
        wait_for(duration);
    tear_down();
}

static void test_a_deadline_replaces_a_later_or_an_earlier_one(void)
{
    set_up();
    const lull_duration others[] = {LULL_SECONDS(60), LULL_MS(1), INT64_MAX / 2};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        int64_t start = lull__clock();
        lull__backend_wake(backend);
        wait_once(start + others[i]);
        wait_for(LULL_MS(5));
        CHECK_AT_MOST(lull__clock() - start, LULL_SECONDS(30));
    }
    tear_down();
}

static void wake_soon(void *woke)
{
    test_thread_sleep(LULL_MS(5));
    test_atomic_store(woke, 1);
    lull__backend_wake(backend);
}

static void test_another_thread_ends_an_endless_wait(void)
{
    set_up();
    const int64_t deadlines[] = {INT64_MAX, INT64_MAX - 1};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        test_atomic woke = {0};
        test_thread *waker = test_thread_start(wake_soon, &woke);
        wait_once(deadlines[i]);
        CHECK(test_atomic_load(&woke));
        test_thread_join(waker);
    }
    tear_down();
}

static void test_many_wakes_end_the_next_wait_and_no_more(void)
{
    set_up();
    for (int i = 0; i < 3000; i++)
        lull__backend_wake(backend);
    wait_once(INT64_MAX);
    wait_for(LULL_MS(3));
    tear_down();
}

/* ---- Descriptors ---- */

static void test_each_direction_finishes_by_itself(void)
{
    set_up();
    fill();
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_PENDING);
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_WRITABLE), LULL_PENDING);
    CHECK_EQUAL(wait_for(LULL_MS(2)), 0);
    put("a", 1);
    CHECK_EQUAL(wait_for(LULL_SECONDS(10)), LULL_READABLE);
    while (drain(far) > 0)
        continue;
    CHECK_EQUAL(wait_for(LULL_SECONDS(10)), LULL_WRITABLE);
    CHECK_EQUAL(wait_for(LULL_MS(2)), 0); /* though both are still ready */
    tear_down();
}

static void test_what_came_between_waits_is_not_lost(void)
{
    set_up();
    put("a", 1);
    CHECK(becomes_ready(LULL_READABLE));
    CHECK_EQUAL(drain(near), 1);
    put("b", 1);
    CHECK_EQUAL(wait_once(0), 0);
    CHECK(becomes_ready(LULL_READABLE));
    tear_down();
}

static void test_the_end_behind_a_short_read_is_reported(void)
{
    set_up();
    put("abc", 3);
    shutdown(far, SHUT_WR);
    CHECK(becomes_ready(LULL_READABLE));
    CHECK_EQUAL(drain(near), 3);
    CHECK(becomes_ready(LULL_READABLE));
    CHECK_EQUAL(drain(near), 0);
    tear_down();
}

static void test_a_hang_up_finishes_both_directions(void)
{
    set_up();
    fill();
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_PENDING);
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_WRITABLE), LULL_PENDING);
    close(far);
    far = -1;
    CHECK_EQUAL(wait_for(LULL_SECONDS(10)), LULL_READABLE | LULL_WRITABLE);
    tear_down();
}

static void test_a_detached_descriptor_that_stays_open_is_silent(void)
{
    set_up();
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_PENDING);
    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_WRITABLE), LULL_PENDING);
    CHECK_OK(lull__backend_detach(backend, watch));
    free(watch);
    watch = NULL;
    put("a", 1);
    CHECK_EQUAL(wait_for(LULL_MS(2)), 0);
    tear_down();
}

static void test_no_descriptor_survives_exec(void)
{
    int flags_before[64];
    for (int descriptor = 0; descriptor < 64; descriptor++)
        flags_before[descriptor] = fcntl(descriptor, F_GETFD);
    set_up();
    for (int descriptor = 0; descriptor < 64; descriptor++)
        if (flags_before[descriptor] < 0 && descriptor != near && descriptor != far)
            CHECK(fcntl(descriptor, F_GETFD) & FD_CLOEXEC); /* or closed, which gives -1 */
    tear_down();
}

static void test_too_few_descriptors_give_a_status(void)
{
    SKIP_IF(test_under(TEST_VALGRIND), "valgrind only imitates the limit");
    int before = test_descriptor_count();
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    int status = LULL_NO_DESCRIPTORS;
    for (rlim_t limit = 3; limit < 1024 && status == LULL_NO_DESCRIPTORS; limit++) {
        lull__backend *tried = calloc(1, lull__backend_size());
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, usual.rlim_max});
        status = lull__backend_open(tried);
        if (status == LULL_OK) {
            lull__finished finished = {0};
            CHECK_OK(lull__backend_wait(tried, lull__clock() + LULL_US(100), &finished));
            lull__backend_close(tried);
        }
        setrlimit(RLIMIT_NOFILE, &usual);
        free(tried);
        CHECK_EQUAL(test_descriptor_count(), before);
    }
    CHECK_OK(status);
}

/* ---- A host's loop ---- */

static bool host_wakes_within(int milliseconds)
{
    struct pollfd entry = {.fd = lull__backend_descriptor(backend), .events = POLLIN};
    return poll(&entry, 1, milliseconds) == 1;
}

static void test_the_descriptor_is_readable_when_a_step_is_needed(void)
{
    SKIP_IF(test_backend_is("libevent"), "this backend has no descriptor");
    set_up();
    CHECK_OK(lull__backend_leave(backend, INT64_MAX));
    CHECK(!host_wakes_within(0));
    CHECK_OK(lull__backend_leave(backend, 0));
    CHECK(host_wakes_within(0));
    wait_once(0);

    CHECK_OK(lull__backend_leave(backend, lull__clock() + LULL_MS(1)));
    CHECK_OK(lull__backend_leave(backend, INT64_MAX));
    CHECK(!host_wakes_within(3));
    CHECK_OK(lull__backend_leave(backend, lull__clock() + LULL_SECONDS(60)));
    CHECK_OK(lull__backend_leave(backend, lull__clock() + LULL_MS(1)));
    CHECK(host_wakes_within(10000));
    wait_once(0);

    CHECK_STATUS(lull__backend_submit(backend, watch, LULL_READABLE), LULL_PENDING);
    CHECK(!host_wakes_within(0));
    put("a", 1);
    CHECK(host_wakes_within(10000));
    tear_down();
}

TEST_MAIN(TEST(test_a_wait_blocks_until_its_deadline),
          TEST(test_a_deadline_replaces_a_later_or_an_earlier_one),
          TEST(test_another_thread_ends_an_endless_wait),
          TEST(test_many_wakes_end_the_next_wait_and_no_more),
          TEST(test_each_direction_finishes_by_itself),
          TEST(test_what_came_between_waits_is_not_lost),
          TEST(test_the_end_behind_a_short_read_is_reported),
          TEST(test_a_hang_up_finishes_both_directions),
          TEST(test_a_detached_descriptor_that_stays_open_is_silent),
          TEST(test_no_descriptor_survives_exec), TEST(test_too_few_descriptors_give_a_status),
          TEST(test_the_descriptor_is_readable_when_a_step_is_needed))

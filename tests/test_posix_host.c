/* A host that watches the run's descriptor. */
#include "actors.h"
#include "host_script.h"

#include <fcntl.h>
#include <poll.h>

static bool wait_for_descriptor(void *descriptor, lull_duration limit)
{
    struct pollfd watched = {.fd = *(int *)descriptor, .events = POLLIN};
    return poll(&watched, 1, (int)(limit / LULL_MS(1))) == 1;
}

static bool step_when_readable(void *descriptor, lull_duration limit)
{
    return wait_for_descriptor(descriptor, limit) && CHECK_OK(lull_step(0));
}

static void test_the_descriptor_is_readable_whenever_a_step_is_needed(void)
{
    SKIP_IF(test_backend_is("libevent"), "this backend has no descriptor");
    int descriptor = -1;
    open_run(NULL);
    CHECK_OK(lull_step_descriptor(&descriptor));
    check_the_host_is_told(step_when_readable, &descriptor);
    CHECK_OK(lull_close());
    CHECK_EQUAL(fcntl(descriptor, F_GETFD), -1);
}

static void test_the_descriptor_is_readable_when_the_virtual_clock_can_jump(void)
{
    SKIP_IF(test_backend_is("libevent"), "this backend has no descriptor");
    int descriptor = -1;
    open_run(&(lull_run_options){.virtual_clock = true});
    CHECK_OK(lull_step_descriptor(&descriptor));
    check_the_host_is_told_to_jump(step_when_readable, &descriptor);
    CHECK_OK(lull_close());
}

static void test_the_descriptor_tells_of_work_from_before_it_was_asked_for(void)
{
    SKIP_IF(test_backend_is("libevent"), "this backend has no descriptor");
    int descriptor = -1;
    open_run(NULL);
    spawn(traces, "a");
    CHECK_OK(lull_step_descriptor(&descriptor));
    CHECK(wait_for_descriptor(&descriptor, LULL_SECONDS(20)));
    CHECK(wait_for_descriptor(&descriptor, 0));
    CHECK_OK(lull_close());
}

TEST_MAIN(TEST(test_the_descriptor_is_readable_whenever_a_step_is_needed),
          TEST(test_the_descriptor_is_readable_when_the_virtual_clock_can_jump),
          TEST(test_the_descriptor_tells_of_work_from_before_it_was_asked_for))

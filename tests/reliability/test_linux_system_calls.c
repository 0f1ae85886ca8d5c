/* Whichever system call fails, a program gets a status or carries on, and nothing leaks.
 * CMakeLists.txt has the linker wrap the call on each line here that starts with WRAP. */
#define _GNU_SOURCE
#include "faults.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

static test_atomic bytes_mapped, threads_running;
static bool on_old_kernel;
static _Thread_local bool cannot_wait;

#define WRAP_WITH(type, name, parameters)                                                          \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters

#define WRAP(type, name, error, parameters, arguments)                                             \
    WRAP_WITH(type, name, parameters)                                                              \
    {                                                                                              \
        if (!fault_strikes(#name))                                                                 \
            return __real_##name arguments;                                                        \
        errno = error;                                                                             \
        return -1;                                                                                 \
    }

// clang-format off
WRAP(int, epoll_create1, EMFILE, (int flags), (flags))
WRAP(int, epoll_ctl, ENOMEM,
     (int epoll, int operation, int descriptor, struct epoll_event *event),
     (epoll, operation, descriptor, event))
WRAP(int, eventfd, ENFILE, (unsigned count, int flags), (count, flags))
WRAP(int, timerfd_create, EMFILE, (int clock, int flags), (clock, flags))
WRAP(int, timerfd_settime, ENOMEM,
     (int timer, int flags, const struct itimerspec *setting, struct itimerspec *old),
     (timer, flags, setting, old))
WRAP(int, mprotect, ENOMEM, (void *start, size_t size, int access), (start, size, access))
WRAP(int, sched_getaffinity, EINVAL,
     (pid_t process, size_t size, cpu_set_t *cores), (process, size, cores))
WRAP(int, socket, EMFILE, (int domain, int type, int protocol), (domain, type, protocol))
WRAP(int, socketpair, EMFILE,
     (int domain, int type, int protocol, int *pair), (domain, type, protocol, pair))
WRAP(int, setsockopt, ENOBUFS,
     (int own, int level, int option, const void *value, socklen_t size),
     (own, level, option, value, size))
WRAP(int, getsockopt, ENOBUFS,
     (int own, int level, int option, void *value, socklen_t *size),
     (own, level, option, value, size))
WRAP(int, getsockname, ENOBUFS, (int own, void *address, socklen_t *size), (own, address, size))
WRAP(int, getpeername, ENOBUFS, (int own, void *address, socklen_t *size), (own, address, size))
WRAP(int, bind, ENOMEM, (int own, const void *address, socklen_t size), (own, address, size))
WRAP(int, listen, ENOBUFS, (int own, int backlog), (own, backlog))
WRAP(int, connect, ENOBUFS, (int own, const void *address, socklen_t size), (own, address, size))
WRAP(int, accept4, EMFILE,
     (int own, void *address, socklen_t *size, int flags), (own, address, size, flags))
WRAP(int, shutdown, ENOBUFS, (int own, int how), (own, how))
WRAP(int, poll, ENOMEM,
     (struct pollfd *entries, nfds_t count, int timeout), (entries, count, timeout))
WRAP(ssize_t, recv, ENOMEM,
     (int own, void *buffer, size_t size, int flags), (own, buffer, size, flags))
WRAP(ssize_t, send, ENOBUFS,
     (int own, const void *buffer, size_t size, int flags), (own, buffer, size, flags))
WRAP(ssize_t, recvmsg, ENOMEM, (int own, struct msghdr *message, int flags), (own, message, flags))
WRAP(ssize_t, sendto, ENOBUFS,
     (int own, const void *buffer, size_t size, int flags, const void *peer, socklen_t peer_size),
     (own, buffer, size, flags, peer, peer_size))
// clang-format on

WRAP_WITH(int, epoll_wait, (int epoll, struct epoll_event *events, int count, int timeout))
{
    if (!cannot_wait && !fault_strikes("epoll_wait"))
        return __real_epoll_wait(epoll, events, count, timeout);
    errno = ENOMEM;
    return -1;
}

/* The library's only use of it is process_madvise. */
WRAP_WITH(long, syscall, (long number, ...))
{
    va_list rest;
    va_start(rest, number);
    int process = va_arg(rest, int);
    void *ranges = va_arg(rest, void *);
    size_t count = va_arg(rest, size_t);
    int advice = va_arg(rest, int);
    va_end(rest);
    if (!on_old_kernel && !fault_strikes("process_madvise"))
        return __real_syscall(number, process, ranges, count, advice, 0U);
    errno = ENOSYS;
    return -1;
}

WRAP_WITH(int, madvise, (void *start, size_t size, int advice))
{
    if (!on_old_kernel && !fault_strikes("madvise"))
        return __real_madvise(start, size, advice);
    errno = EINVAL;
    return -1;
}

WRAP_WITH(int, sigaltstack, (const stack_t *stack, stack_t *old))
{
    if (!stack || stack->ss_flags & SS_DISABLE || !fault_strikes("sigaltstack"))
        return __real_sigaltstack(stack, old);
    errno = ENOMEM;
    return -1;
}

WRAP_WITH(void *, mmap, (void *hint, size_t size, int access, int flags, int file, off_t offset))
{
    if (fault_strikes("mmap")) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    test_atomic_tally(&bytes_mapped, (int64_t)size);
    return __real_mmap(hint, size, access, flags, file, offset);
}

WRAP_WITH(int, munmap, (void *start, size_t size))
{
    test_atomic_tally(&bytes_mapped, -(int64_t)size);
    return __real_munmap(start, size);
}

WRAP_WITH(int, pthread_create,
          (pthread_t * thread, const pthread_attr_t *attributes, void *(*fn)(void *), void *arg))
{
    if (fault_strikes("pthread_create"))
        return EAGAIN;
    test_atomic_tally(&threads_running, 1);
    return __real_pthread_create(thread, attributes, fn, arg);
}

WRAP_WITH(int, pthread_join, (pthread_t thread, void **result))
{
    test_atomic_tally(&threads_running, -1);
    return __real_pthread_join(thread, result);
}

static bool is_clean(int status)
{
    return status == LULL_NO_MEMORY || status == LULL_NO_DESCRIPTORS || status == LULL_SYSTEM_ERROR;
}

static int descriptors;

static void check_leaks(void)
{
    CHECK_EQUAL(test_atomic_load(&bytes_mapped), 0);
    CHECK_EQUAL(test_atomic_load(&threads_running), 0);
    CHECK_EQUAL(test_descriptor_count(), descriptors);
}

static void fail_system_calls(bool lasting, bool old_kernel)
{
    on_old_kernel = old_kernel;
    descriptors = test_descriptor_count();
    fail_each_step(
        &(fault_plan){.lasting = lasting, .is_clean = is_clean, .check_leaks = check_leaks});
}

static void test_each_system_call_fails_in_turn(void)
{
    fail_system_calls(false, false);
}

static void test_each_system_call_fails_in_turn_with_guards_by_mprotect(void)
{
    fail_system_calls(false, true);
}

static void test_every_system_call_fails_from_each_one_on(void)
{
    fail_system_calls(true, false);
}

static int breaks_its_worker(void *unused)
{
    cannot_wait = true;
    return sleeps_forever(unused);
}

static int joins_a_broken_worker(void *unused)
{
    lull_task task = {0};
    CHECK_OK(lull_spawn_with(&parallel, &task, breaks_its_worker, unused));
    CHECK_STATUS(lull_sleep(HOUR), LULL_CANCELLED);
    int result = 0;
    lull_join(task, &result);
    CHECK_STATUS(result, LULL_CANCELLED);
    return 0;
}

/* The worker is asleep when it cancels its task, and main then waits for nothing but that task. */
static void test_a_workers_failed_wait_is_not_taken_for_a_deadlock(void)
{
    for (int i = 0; i < 20 && !test_failed(); i++) {
        CHECK_STATUS(test_run_real(joins_a_broken_worker, NULL), LULL_NO_MEMORY);
        CHECK_TEXT(test_log(), "");
    }
}

TEST_MAIN(TEST(test_each_system_call_fails_in_turn),
          TEST(test_each_system_call_fails_in_turn_with_guards_by_mprotect),
          TEST(test_every_system_call_fails_from_each_one_on),
          TEST(test_a_workers_failed_wait_is_not_taken_for_a_deadlock))

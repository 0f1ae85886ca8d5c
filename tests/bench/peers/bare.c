/* The floor: the same work on bare Linux system calls, with no library. */
#include "loop.h"
#include "loopback.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_EVENTS = 256, MOST_DESCRIPTORS = 65536 };

static int main_poller;
static readable_fn *watchers[MOST_DESCRIPTORS];

static int new_poller(void)
{
    return (int)checked(epoll_create1(0), "epoll_create1");
}

/* Edge-triggered, so an eventfd or a timerfd is never read. */
static int watch(int poller, long descriptor, uint32_t events)
{
    struct epoll_event event = {.events = events | EPOLLET, .data.fd = (int)descriptor};
    checked(epoll_ctl(poller, EPOLL_CTL_ADD, (int)checked(descriptor, "open"), &event), "watch");
    return (int)descriptor;
}

static void wait_for_any(int poller)
{
    struct epoll_event events[2];
    epoll_wait(poller, events, 2, -1);
}

void loop_watch(int descriptor, readable_fn *fn)
{
    if (descriptor >= MOST_DESCRIPTORS)
        fail("watch", "too many descriptors");
    watchers[watch(main_poller, descriptor, EPOLLIN)] = fn;
}

void loop_run(callback *start)
{
    struct epoll_event events[MOST_EVENTS];
    main_poller = new_poller();
    start();
    for (;;) {
        int ready = epoll_wait(main_poller, events, MOST_EVENTS, -1);
        for (int i = 0; i < ready; i++) {
            int descriptor = events[i].data.fd;
            if (!watchers[descriptor](descriptor))
                close(descriptor);
        }
    }
}

static struct {
    int poller, waker;
    callback *woken;
} wakeables[2];

void wakeable_open(int which, callback *woken)
{
    wakeables[which].poller = new_poller();
    wakeables[which].waker = watch(wakeables[which].poller, eventfd(0, 0), EPOLLIN);
    wakeables[which].woken = woken;
}

void wakeable_wake(int which)
{
    eventfd_write(wakeables[which].waker, 1);
}

void wakeable_run(int which)
{
    for (;; wakeables[which].woken())
        wait_for_any(wakeables[which].poller);
}

static void lateness(void)
{
    int timer = watch(main_poller, timerfd_create(CLOCK_MONOTONIC, 0), EPOLLIN);
    for (;; lateness_end()) {
        int64_t delay = lateness_begin();
        struct itimerspec setting = {.it_value = {delay / SECOND, delay % SECOND}};
        timerfd_settime(timer, 0, &setting, NULL);
        wait_for_any(main_poller);
    }
}

/* What any run needs from the kernel: a poller, a timer, a waker and one guarded stack. */
static void open_and_close(void)
{
    const size_t guard_size = (size_t)64 * 1024, size = guard_size + (size_t)8 * 1024 * 1024;
    for (;; count_operations(1)) {
        int poller = new_poller();
        int timer = watch(poller, timerfd_create(CLOCK_MONOTONIC, 0), EPOLLIN);
        int waker = watch(poller, eventfd(0, 0), EPOLLIN);
        char *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        checked(mprotect(stack, guard_size, PROT_NONE), "mprotect");
        stack[size - 1] = 1;
        munmap(stack, size);
        close(waker);
        close(timer);
        close(poller);
    }
}

enum { BLOCK_STACKS = 250, PAGE = 4096, GUARD = 64 * 1024, STRIDE = GUARD + 256 * 1024 };

/* Advises the same part of each stack in a block, with one call. It needs Linux 6.15. */
static void advise_each(void *first, size_t size, int advice)
{
    enum { THIS_THREAD = -10000 };
    struct iovec ranges[BLOCK_STACKS];
    for (size_t i = 0; i < BLOCK_STACKS; i++)
        ranges[i] = (struct iovec){(char *)first + i * STRIDE, size};
    checked(syscall(SYS_process_madvise, THIS_THREAD, ranges, BLOCK_STACKS, advice, 0), "advise");
}

/* What any sleeper needs from the kernel: a guarded stack with one page, given back afterwards. */
static void guarded_stacks(void)
{
    enum { GUARD_INSTALL = 102 };
    const size_t size = (size_t)BLOCK_STACKS * STRIDE;
    long count = workload_size / BLOCK_STACKS;
    char **blocks = allocate(count, sizeof *blocks);
    phase_begin();
    for (long i = 0; i < count; i++) {
        blocks[i] = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
        advise_each(blocks[i], GUARD, GUARD_INSTALL);
        advise_each(blocks[i] + STRIDE - PAGE, PAGE, MADV_POPULATE_WRITE);
    }
    for (long i = 0; i < count; i++)
        munmap(blocks[i], size);
    phase_end();
}

/* On loopback the handshake is over when connect returns, so nothing has to wait. */
static void connect_and_accept(void)
{
    struct sockaddr_in address;
    int listener = loopback_bind(SOCK_STREAM, &address);
    for (;; count_operations(1)) {
        int client = loopback_connect(&address, SOCK_NONBLOCK), accepted;
        do
            accepted = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
        while (accepted < 0 && errno == EAGAIN);
        close((int)checked(accepted, "accept"));
        close(client);
    }
}

static void bulk(void)
{
    static char buffer[BULK_BUFFER_SIZE];
    struct sockaddr_in address;
    int listener = loopback_bind(SOCK_STREAM, &address);
    int writer = watch(main_poller, loopback_connect(&address, 0), EPOLLOUT);
    int reader = watch(main_poller, accept4(listener, NULL, NULL, SOCK_NONBLOCK), EPOLLIN);
    char *block = bulk_block();
    for (long sent = 0;; wait_for_any(main_poller)) {
        for (ssize_t size;
             (size = send(writer, block + sent, (size_t)(workload_size - sent), MSG_DONTWAIT)) > 0;)
            sent = (sent + size) % workload_size;
        for (ssize_t size; (size = recv(reader, buffer, sizeof buffer, 0)) > 0;)
            count_bulk_bytes((size_t)size);
    }
}

int main(int argc, char **argv)
{
    const workload own[] = {
        {"lateness", lateness, loop_run},   {"run", open_and_close, NULL},
        {"sleepers", guarded_stacks, NULL}, {"connect", connect_and_accept, NULL},
        {"bulk", bulk, loop_run},           {NULL, NULL, NULL},
    };
    const workload *tables[] = {socket_workloads, thread_workloads, own, NULL};
    return driver_main(argc, argv, tables);
}

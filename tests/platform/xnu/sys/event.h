/* The part of macOS's kqueue that kernel.c imitates. */
#ifndef LULL_TESTS_XNU_EVENT_H
#define LULL_TESTS_XNU_EVENT_H

#include <stdint.h>
#include <time.h>

struct kevent {
    uintptr_t ident;
    int16_t filter;
    uint16_t flags;
    uint32_t fflags;
    int64_t data;
    void *udata;
};

enum { EVFILT_READ = -1, EVFILT_WRITE = -2, EVFILT_TIMER = -7, EVFILT_USER = -10 };
enum { EV_ADD = 0x1, EV_DELETE = 0x2, EV_ONESHOT = 0x10, EV_CLEAR = 0x20, EV_ERROR = 0x4000 };

#define NOTE_NSECONDS 0x4
#define NOTE_CRITICAL 0x20
#define NOTE_TRIGGER 0x1000000

int kqueue(void);
int kevent(int queue, const struct kevent *changes, int change_count, struct kevent *events,
           int capacity, const struct timespec *timeout);

#endif

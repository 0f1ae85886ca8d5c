/* libkqueue's header, with the backend's calls sent through adapter.c. */
#ifndef LULL_TESTS_LIBKQUEUE_EVENT_H
#define LULL_TESTS_LIBKQUEUE_EVENT_H

#include <kqueue/sys/event.h>

int lull__adapted_kqueue(void);
int lull__adapted_kevent(int descriptor, const struct kevent *changes, int change_count,
                         struct kevent *events, int capacity, const struct timespec *timeout);
int lull__adapted_close(int descriptor);

#define kqueue() lull__adapted_kqueue()
#define kevent(...) lull__adapted_kevent(__VA_ARGS__)
#define close(descriptor) lull__adapted_close(descriptor)

#endif

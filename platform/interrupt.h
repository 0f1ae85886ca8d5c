/* The platform contract for a request to end the process: SIGINT, SIGTERM or Ctrl-C. */
#ifndef LULL_PLATFORM_INTERRUPT_H
#define LULL_PLATFORM_INTERRUPT_H

#include "lull.h"

/* It stays in place from begin to end. */
typedef struct lull__interrupt_watch {
    lull_descriptor descriptor;         /* a socket that turns readable at the first request */
    bool requested;                     /* whether one came; read it after end */
    lull_descriptor sender;             /* the platform's */
    struct lull__interrupt_watch *next; /* the platform's */
} lull__interrupt_watch;

/* While any watch of any thread lasts, a request goes to every watch and to nothing else. The
 * handlers that were there before return when the last one ends. Begin returns a status, and the
 * caller closes `descriptor` after end. */
int lull__interrupt_watch_begin(lull__interrupt_watch *watch);
void lull__interrupt_watch_end(lull__interrupt_watch *watch);

/* Takes a watch out of the list, unless a child of fork has emptied that. */
static inline void lull__interrupt_unlink(lull__interrupt_watch **list,
                                          lull__interrupt_watch *watch)
{
    while (*list && *list != watch)
        list = &(*list)->next;
    if (*list)
        *list = watch->next;
}

#endif

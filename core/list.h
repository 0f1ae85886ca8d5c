/* Intrusive circular lists. A list is a lull__link that stands for its two ends. */
#ifndef LULL_CORE_LIST_H
#define LULL_CORE_LIST_H

#include "lull.h"

#define LULL_CONTAINER(pointer, type, member)                                                      \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void lull__list_init(lull__link *list)
{
    list->next = list->previous = list;
}

static inline bool lull__list_empty(const lull__link *list)
{
    return list->next == list;
}

static inline void lull__list_append(lull__link *list, lull__link *link)
{
    lull__link *last = list->previous;
    link->next = list;
    link->previous = last;
    last->next = link;
    list->previous = link;
}

static inline void lull__list_prepend(lull__link *list, lull__link *link)
{
    lull__list_append(list->next, link);
}

/* Leaves `link->next` NULL, by which its owner knows that it is in no list. */
static inline void lull__list_remove(lull__link *link)
{
    lull__link *next = link->next, *previous = link->previous;
    previous->next = next;
    next->previous = previous;
    link->next = NULL;
}

/* Removes the first of a list that is not empty. */
static inline lull__link *lull__list_take(lull__link *list)
{
    lull__link *link = list->next;
    list->next = link->next;
    link->next->previous = list;
    link->next = NULL;
    return link;
}

/* Moves all of `other` to the end of `list`. */
static inline void lull__list_splice(lull__link *list, lull__link *other)
{
    if (lull__list_empty(other))
        return;
    other->next->previous = list->previous;
    list->previous->next = other->next;
    other->previous->next = list;
    list->previous = other->previous;
    lull__list_init(other);
}

#endif

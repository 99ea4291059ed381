/* An intrusive set, as a circular list that runs through its head. A member takes two pointers
 * where one of list.h takes three, and cannot tell which set it is in. */
#pragma once

#include <stdbool.h>

/* Zeroed, it is an empty head, or a member of no set. */
struct ring {
    struct ring *previous, *next;
};

/* The body must not change the set. */
#define RING_EACH(item, head) \
    for (struct ring *item = (head).next; item && item != &(head); item = item->next)

/* `member` must be in no set. */
void ring_add(struct ring *head, struct ring *member);

/* Does nothing to a member of no set. */
void ring_remove(struct ring *member);

bool ring_is_empty(const struct ring *head);

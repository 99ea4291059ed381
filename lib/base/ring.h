/* An intrusive set, stored as a circular list that includes its head. A member costs two pointers,
 * against three in list.h, because it does not record which set it is in. */
#pragma once

#include <stdbool.h>

/* A zeroed ring is an empty set if it is a head, and is in no set if it is a member. */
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

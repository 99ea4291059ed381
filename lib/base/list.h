/* An intrusive, doubly linked list. A zeroed list is empty and a zeroed link is in no list. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct link {
    struct link *previous, *next;
    struct list *list; /* NULL when not linked */
};

struct list {
    struct link *first, *last;
    size_t count;
};

/* The body must not change the list. */
#define LIST_EACH(item, list) for (struct link *item = (list).first; item; item = item->next)

/* Moves the link to the end of `list`, from whichever list it is in. */
void list_append(struct list *list, struct link *link);

/* Does nothing to a link that is in no list. */
void list_remove(struct link *link);

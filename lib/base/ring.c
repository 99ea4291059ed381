#include "base/ring.h"

void ring_add(struct ring *head, struct ring *member)
{
    *member = (struct ring){head->previous ? head->previous : head, head};
    member->previous->next = head->previous = member;
}

void ring_remove(struct ring *member)
{
    if (!member->next)
        return;
    member->previous->next = member->next;
    member->next->previous = member->previous;
    *member = (struct ring){0};
}

bool ring_is_empty(const struct ring *head)
{
    return !head->next || head->next == head;
}

/* An intrusive min-heap, ordered by the time at which each item is due. A zeroed heap is empty, and
 * a zeroed handle is in no heap. */
#pragma once

#include "base/time.h"

struct heap_handle {
    uint32_t position; /* counted from 1 */
};

struct heap {
    struct heap_slot {
        millis due;
        struct heap_handle *handle;
    } * slots;
    size_t count, capacity;
};

/* Adds the handle, or moves it if it is already there. A `due` of NEVER removes it. */
void heap_set(struct heap *heap, struct heap_handle *handle, millis due);

/* When the earliest item is due, or NEVER if the heap is empty. */
millis heap_next(const struct heap *heap);

/* Removes and returns the first handle that is due at `now`, or NULL. */
struct heap_handle *heap_pop(struct heap *heap, millis now);

void heap_free(struct heap *heap);

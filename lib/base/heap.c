#include "base/heap.h"

#include <stdlib.h>

#include "base/alloc.h"

static void place(struct heap *heap, size_t index, struct heap_slot slot)
{
    heap->slots[index] = slot;
    slot.handle->position = (uint32_t)index + 1;
}

/* Fills the hole at `index` with `slot`, moving the hole up or down until the order holds. */
static void settle(struct heap *heap, size_t index, struct heap_slot slot)
{
    while (index > 0 && slot.due < heap->slots[(index - 1) / 2].due) {
        place(heap, index, heap->slots[(index - 1) / 2]);
        index = (index - 1) / 2;
    }
    for (size_t child; (child = 2 * index + 1) < heap->count; index = child) {
        if (child + 1 < heap->count && heap->slots[child + 1].due < heap->slots[child].due)
            child++;
        if (slot.due <= heap->slots[child].due)
            break;
        place(heap, index, heap->slots[child]);
    }
    place(heap, index, slot);
}

void heap_set(struct heap *heap, struct heap_handle *handle, millis due)
{
    size_t position = handle->position;

    if (due != NEVER) {
        if (position == 0) {
            position = ++heap->count;
            heap->slots = must_grow(heap->slots, &heap->capacity, position, sizeof *heap->slots);
        }
        settle(heap, position - 1, (struct heap_slot){due, handle});
    } else if (position != 0) {
        handle->position = 0;
        if (position < heap->count--)
            settle(heap, position - 1, heap->slots[heap->count]);
    }
}

millis heap_next(const struct heap *heap)
{
    return heap->count > 0 ? heap->slots[0].due : NEVER;
}

struct heap_handle *heap_pop(struct heap *heap, millis now)
{
    if (heap->count == 0 || heap->slots[0].due > now)
        return NULL;

    struct heap_handle *handle = heap->slots[0].handle;

    heap_set(heap, handle, NEVER);
    return handle;
}

void heap_free(struct heap *heap)
{
    free(heap->slots);
    *heap = (struct heap){0};
}

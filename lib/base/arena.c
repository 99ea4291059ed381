#include "base/arena.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

enum { BLOCK_SIZE = 16 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    struct arena_block *block = arena->newest;

    size = (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!block || block->size - block->used < size) {
        size_t room = MAX(size, BLOCK_SIZE);

        block = must(malloc(sizeof *block + room));
        *block = (struct arena_block){.older = arena->newest, .size = room};
        arena->newest = block;
    }
    block->used += size;
    return memset(block->bytes + block->used - size, 0, size);
}

struct span arena_copy(struct arena *arena, struct span bytes)
{
    char *copy = arena_alloc(arena, bytes.length + 1);

    if (bytes.length > 0)
        memcpy(copy, bytes.data, bytes.length);
    return (struct span){copy, bytes.length};
}

void *array_push(struct array *array, struct arena *arena, size_t item_size)
{
    if (array->count == array->capacity) {
        array->capacity = MAX(array->capacity * 2, 4);

        void *items = arena_alloc(arena, array->capacity * item_size);

        if (array->count > 0)
            memcpy(items, array->items, array->count * item_size);
        array->items = items;
    }
    return (char *)array->items + array->count++ * item_size;
}

void array_sort(struct array array, size_t item_size, int (*compare)(const void *, const void *))
{
    if (array.count > 1)
        qsort(array.items, array.count, item_size, compare);
}

static void drop_newest(struct arena *arena)
{
    struct arena_block *block = arena->newest;

    arena->newest = block->older;
    free(block);
}

void arena_clear(struct arena *arena)
{
    while (arena->newest && (arena->newest->older || arena->newest->size > BLOCK_SIZE))
        drop_newest(arena);
    if (arena->newest)
        arena->newest->used = 0;
}

void arena_free(struct arena *arena)
{
    while (arena->newest)
        drop_newest(arena);
}

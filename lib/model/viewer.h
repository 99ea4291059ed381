/* Working memory for turning one decoded object after another into the core's view of it. */
#pragma once

#include <holdfast/requests.h>

#include "base/arena.h"
#include "base/buffer.h"

/* A zeroed one is ready for use. */
struct viewer {
    struct holdfast_pod *pod;
    struct arena arena;
    struct buffer labels, placement;
};

/* Ends the life of the last view, and returns an empty pod to describe. */
struct holdfast_pod *viewer_begin(struct viewer *viewer);

/* Adds a decoded resource list, an array of struct pair, to that pod. */
void viewer_add_list(struct viewer *viewer, size_t container, enum holdfast_source source,
                     struct array list);

void viewer_free(struct viewer *viewer);

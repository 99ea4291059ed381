/* Where a value stands in a file that someone wrote, so that a message can point at it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct place {
    const char *file;
    size_t line;
    const struct place *parent; /* NULL for a whole document */
    struct span key;            /* in the parent; its data is NULL for an item of a list */
    size_t index;               /* of such an item */
    bool quoted;                /* so the value is text, whatever it looks like */
};

/* A terminated copy of `text` that remembers its place. */
struct span place_text(struct arena *arena, const struct place *place, struct span text);

/* `text` must be a whole span from place_text. */
const struct place *place_of(struct span text);

/* Puts "FILE: line 7: spec.containers[0].name: " before the text of the error. */
void place_prefix(const struct place *place, struct error *err);

/* Like error_set, for input that is wrong at that place. */
#define place_error(place, err, ...) \
    (error_format(err, ERROR_INVALID, __VA_ARGS__), place_prefix(place, err), false)

/* The fixes for text that still has {{ }} or a $ in it. */
#define RENDER_FIRST "this is an unrendered template; render it first, as `helm template` does"
#define SUBSTITUTE_FIRST "substitute the variable first"

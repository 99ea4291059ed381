/* The parts of a pod's spec that say where it may land. */
#pragma once

#include "base/buffer.h"
#include "wire/field.h"

struct node_affinity {
    bool present; /* there is a required one */
    struct array terms;
};

/* Of spec.affinity; they fill a struct node_affinity. */
extern const struct field affinity_fields[];

/* Replaces the content of `packed` with the placement, and returns it. See core/placement.h. */
struct span affinity_pack(struct buffer *packed, struct array node_selector,
                          const struct node_affinity *affinity);

/* The parts of a pod's spec that say where it may land. */
#pragma once

#include <holdfast/selector.h>

#include "base/buffer.h"
#include "wire/field.h"

struct expression {
    struct span key, op;
    struct array values; /* of struct span */
};

struct term {
    struct array expressions, fields; /* of struct expression */
};

struct node_affinity {
    bool present;       /* there is a required one */
    struct array terms; /* of struct term */
};

extern const struct field expression_fields[];

/* False for an unknown name. Gte and Lte are known, though only a NodePool may use them. */
MUST_USE bool expression_operator(const struct expression *expression, enum holdfast_operator *op);

/* Of spec.affinity; they fill a struct node_affinity. */
extern const struct field affinity_fields[];

/* Replaces the content of `packed` with the placement, and returns it. See core/placement.h. */
struct span affinity_pack(struct buffer *packed, struct array node_selector,
                          const struct node_affinity *affinity);

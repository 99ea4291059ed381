/* Which DaemonSets land on the nodes of a Karpenter NodePool, by labels, taints and tolerations. */
#pragma once

#include "model/affinity.h"
#include "wire/yaml.h"

/* What a pod asks of a node. */
struct landing {
    struct array node_selector; /* of struct pair */
    struct array tolerations;
    struct node_affinity affinity;
};

struct node_pool {
    struct span name;
    struct array labels;       /* of struct pair */
    struct array requirements; /* of struct expression */
    struct array taints;
};

/* Fills just the node selector of a struct landing. */
extern const struct field node_selector_fields[];

/* These fill a zeroed struct: from what is under `path`, and from a whole NodePool. */
MUST_USE bool landing_read(const struct yaml_value *object, const char *const *path,
                           struct landing *landing, struct error *err);
MUST_USE bool node_pool_read(const struct yaml_value *object, struct node_pool *pool,
                             struct error *err);

/* Adds the node selector and the tolerations of `more`. The arrays of `landing` are replaced by
 * copies, so a shallow copy can be merged into. */
void landing_merge(struct landing *landing, const struct landing *more, struct arena *arena);

/* Whether the pool can make a node that the DaemonSet's pod would run on. */
bool node_pool_takes(const struct node_pool *pool, const struct landing *daemon);

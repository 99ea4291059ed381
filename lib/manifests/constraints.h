/* Which DaemonSets run on the nodes of a Karpenter NodePool, by labels, taints and tolerations. */
#pragma once

#include "objects/affinity.h"
#include "wire/yaml.h"

/* What a pod asks of a node. */
struct scheduling_constraints {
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

/* Fills just the node selector of a struct scheduling_constraints. */
extern const struct field node_selector_fields[];

/* These fill a zeroed struct: from what is under `path`, and from a whole NodePool. */
MUST_USE bool constraints_read(const struct yaml_value *object, const char *path,
                               struct scheduling_constraints *constraints, struct error *err);
MUST_USE bool node_pool_read(const struct yaml_value *object, struct node_pool *pool,
                             struct error *err);

/* Adds the node selector and the tolerations of `more`. The arrays of `constraints` are replaced by
 * copies, so a shallow copy can be merged into. */
void constraints_merge(struct scheduling_constraints *constraints,
                       const struct scheduling_constraints *more, struct arena *arena);

/* Whether the pool can make a node that the DaemonSet's pod would run on. */
bool node_pool_runs(const struct node_pool *pool, const struct scheduling_constraints *daemon);

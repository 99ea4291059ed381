/* The objects in a set of manifests that affect what pods request. */
#pragma once

#include "base/table.h"
#include "manifests/template.h"

enum manifest_role {
    MANIFEST_WORKLOAD,
    MANIFEST_LIMIT_RANGE,
    MANIFEST_RUNTIME_CLASS,
    MANIFEST_NODE_POOL,
    MANIFEST_ROLES,
};

struct workload {
    int64_t replicas; /* pods that run at once; 1 for a DaemonSet */
    bool per_node;
    struct pod_template template;
};

/* What a LimitRange says of each container, as the server stores it. Arrays of struct amount. */
struct limit_range {
    struct resources defaults;
    struct array min, max;
};

struct runtime_class {
    struct array overhead; /* of struct amount */
    struct scheduling_constraints constraints;
};

struct manifest {
    const char *kind;
    struct span namespace, name; /* the namespace is empty for a cluster-wide kind */
    struct span owner_kind, owner_name;
    const struct place *place;
    bool from_cluster; /* it has a uid */
    bool replaced;     /* by a later one of the same name */
    union {
        struct workload workload;
        struct limit_range limit_range;
        struct runtime_class runtime_class;
        struct node_pool node_pool;
    };
};

/* To begin, set `namespace` and leave the rest zero. */
struct manifests {
    const char *namespace;                /* for the objects that name none */
    struct array by_role[MANIFEST_ROLES]; /* of struct manifest, in the order of the input */
    struct warnings warnings;
    struct table by_name;
    struct arena arena;
};

/* Adds the objects of one file. After a failure, only manifests_free may be called. */
MUST_USE bool manifests_add(struct manifests *manifests, const char *file, struct span text,
                            struct error *err);

/* NULL if there is none. */
const struct manifest *manifests_find(const struct manifests *manifests, struct span kind,
                                      struct span namespace, struct span name);

/* Whether the input also has the workload that made this one, as `kubectl get all` gives. */
bool manifests_have_owner(const struct manifests *manifests, const struct manifest *manifest);

void manifests_free(struct manifests *manifests);

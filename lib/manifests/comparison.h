/* What differs between two estimates: of two sets of manifests, or of one set in two versions. */
#pragma once

#include "manifests/estimate.h"

/* One thing in both estimates. Where it is in only one, the other side is there but is all zero. */
struct workload_change {
    const struct workload_estimate *before, *after;
};

struct namespace_change {
    struct span name;
    const struct namespace_estimate *before, *after;
};

struct pool_change {
    struct span name;
    const struct pool_estimate *before, *after;
};

struct comparison {
    const struct estimate *before, *after;
    struct array workloads;  /* of struct workload_change: those that differ; removed ones last */
    struct array namespaces; /* of struct namespace_change: all, by name */
    struct array pools;      /* of struct pool_change: all, by name */
};

/* The arrays are in the arena. */
struct comparison compare_estimates(const struct estimate *before, const struct estimate *after,
                                    struct arena *arena);

/* Whether both estimates are of the same manifests. */
bool comparison_is_of_versions(const struct comparison *comparison);

/* Whether the pods, the requests or their maximum differ. */
bool requests_range_differs(const struct requests_range *a, const struct requests_range *b);

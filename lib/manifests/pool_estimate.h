/* What one node of each NodePool pays for DaemonSets. */
#pragma once

#include "manifests/pool_search.h"

/* Returns an array of struct pool_estimate, whose totals the caller frees. `pods` is an array of
 * struct daemon_pod. The lists of DaemonSets keep its order. */
struct array pools_estimate(const struct manifests *manifests, struct array pods,
                            struct warnings *warnings, struct arena *arena);

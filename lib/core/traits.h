/* A pod's traits as the ledger keeps them. Pods that are alike share their owner's kind, their
 * placement and the keys of their labels. The values are each pod's own: one is often unique.
 * A node's labels are kept in the same way. */
#pragma once

#include "base/pool.h"
#include "core/facts.h"

/* Zeroed, it holds nothing yet. */
struct kept_traits {
    struct shared *common;
    char *values; /* one terminated text for each key */
};

/* Replaces what is kept. */
void traits_keep(struct kept_traits *kept, struct pod_traits traits, struct pool *pool,
                 struct buffer *scratch);

/* Valid until `kept` changes. The labels are put together in `labels`, or left out if that is NULL.
 */
struct pod_traits traits_recall(const struct kept_traits *kept, struct buffer *labels);

void traits_free(struct kept_traits *kept, struct pool *pool);

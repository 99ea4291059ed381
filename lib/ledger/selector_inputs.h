/* A pod's selector inputs as the ledger keeps them. Pods that are alike share all but the values
 * of their labels. Those are each pod's own, because one is often unique. The labels of nodes and
 * namespaces are kept in the same way. */
#pragma once

#include "base/pool.h"
#include "policy/facts.h"

/* Zeroed, it holds nothing yet. */
struct stored_selector_inputs {
    struct shared *common;
    char *values; /* one terminated text for each key */
};

/* Replaces what is kept, and returns whether that has changed it. */
bool selector_inputs_store(struct stored_selector_inputs *kept, struct selector_inputs inputs,
                           struct pool *pool, struct buffer *scratch);

/* Valid until `kept` changes. The labels are put together in `labels`, or left out if that is NULL.
 */
struct selector_inputs selector_inputs_load(const struct stored_selector_inputs *kept,
                                            struct buffer *labels);

void selector_inputs_free(struct stored_selector_inputs *kept, struct pool *pool);

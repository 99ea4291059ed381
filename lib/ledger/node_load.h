/* What the pods on one node request, in any namespace. A cluster has thousands of nodes, so this
 * keeps only the sums that are read for all of them, in a third of the space of struct totals. */
#pragma once

#include "ledger/totals.h"

/* One resource. Its name is the entry's key. */
struct node_request {
    holdfast_quantity total, daemons;
    int64_t pods; /* that request it; the row goes with the last of them */
    struct entry entry;
};

/* A zeroed load is empty. */
struct node_load {
    int64_t pods;
    struct table requests;
};

/* Adds or subtracts a pod, as totals_apply does. */
void node_load_apply(struct node_load *load, struct span packed, count_set counts, int sign);

/* All zero if no pod requests the resource. */
const struct node_request *node_load_of(const struct node_load *load, struct span resource);

/* Every pod must have been subtracted. */
void node_load_free(struct node_load *load);

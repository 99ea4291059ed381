/* Finds the node that carries the most, or the least, of one resource. That is NP-hard, so this is
 * a branch and bound search with a limit on its steps. */
#pragma once

#include <holdfast/quantity.h>

#include "manifests/search_problem.h"

struct search_result {
    holdfast_quantity amount;
    bool exact; /* otherwise no node has more than the most, or less than the least */
};

/* `amounts` is by DaemonSet. If the result is exact, `node` gets the best node's value by key. */
struct search_result node_search_run(struct search_problem *search, enum search_goal goal,
                                     const holdfast_quantity *amounts, size_t *node);

/* The choice of a node, with nothing of Kubernetes left in it: keys, values and DaemonSets are
 * numbers. A node is one value for each label key. A DaemonSet runs on it if the node meets all the
 * conditions of any one of its terms. */
#pragma once

#include "base/arena.h"

struct search_condition {
    size_t key;
    const bool *allows; /* by value */
};

struct search_term {
    const struct search_condition
        *conditions; /* in the order of their keys, one for each at most */
    size_t count;
    size_t daemon;
};

struct search_problem {
    size_t key_count;
    const struct array *domains; /* by key: the values to choose from, at least one, as size_t */
    struct array terms;          /* of struct search_term, with those of one DaemonSet together */
    size_t steps_left;           /* shared by all searches with this struct */
};

enum search_goal { SEARCH_MOST, SEARCH_LEAST };

void search_spend(struct search_problem *problem, size_t steps);

/* The domains without the values that the search need not try: for the most, a value is never
 * better than another that meets all the same conditions and more. For the least it is the other
 * way round. */
const struct array *search_useful_values(struct search_problem *problem, enum search_goal goal,
                                         struct arena *arena);

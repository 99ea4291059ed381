/* Describes a kind of node for people, as a label selector in kubectl's syntax. */
#pragma once

#include "manifests/label_space.h"

/* Says what a node must have in order to meet the requirements, an array of struct expression that
 * `node` meets. It leaves out the keys on which the pool's nodes do not differ. `domains` and
 * `node` are by key, as in search_problem.h. */
struct span node_describe(const struct label_space *space, const struct array *domains,
                          const size_t *node, struct array requirements, struct arena *arena);

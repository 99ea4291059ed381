/* The labels that the nodes of a NodePool can have, as a selector. All text must be terminated. */
#pragma once

#include "manifests/constraints.h"

/* Today's name for a key such as beta.kubernetes.io/arch; any other key as it is. */
struct span node_label_current(struct span key);

/* Narrows the selector. False if the expression is malformed. */
bool node_labels_require(struct holdfast_selector *selector, const struct expression *expression);

/* What the pool defines, and what every node gets. The caller frees the selector. */
struct holdfast_selector *node_labels_of(const struct node_pool *pool);

/* A selector allows any value for a key that it does not name. This adds DoesNotExist for each key
 * that the pod asks about and that nothing would put on the pool's nodes. */
void node_labels_exclude_unset(struct holdfast_selector *nodes, const struct node_pool *pool,
                               struct array node_selector, const struct node_affinity *affinity);

/* The ledger's record of a node, and who pins it. */
#pragma once

#include "base/arena.h"
#include "base/ring.h"
#include "core/tally.h"
#include "core/traits.h"

struct account;

/* It exists while the Node does, or a pod names it. */
struct node {
    bool known; /* the Node object has been seen, and is not gone */
    bool spot;
    uint32_t generation;
    uint64_t version;
    struct kept_traits traits;  /* its labels */
    struct shared *allocatable; /* see tally_pack */
    struct ring pods;
    struct tally tally; /* of all its pods, in any namespace */
    struct array pins;  /* of struct pin, in no order; the node's own, and in no arena */
    struct entry entry;
    char name[];
};

/* One namespace's pods that keep an autoscaler from the node. */
struct pin {
    struct account *account;
    int32_t pods, protected; /* the two differ only with several autoscalers */
};

/* Adds or subtracts a pinning pod, and keeps the accounts' counts of nodes. Returns the other
 * account whose count that has changed, or NULL. */
struct account *node_pin(struct node *node, struct account *account, bool protected, int sign);

/* They are put together in `buffer`. */
struct span node_labels(const struct node *node, struct buffer *buffer);

holdfast_quantity node_allocatable(const struct node *node, struct span resource);

/* Allocatable less requests, and never below zero. */
holdfast_quantity node_idle(const struct node *node, struct span resource);

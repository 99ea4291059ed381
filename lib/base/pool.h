/* Interns byte strings: each distinct one is stored once, with a reference count. This is how
 * replicas of a pod share their requests, labels and owner kind. */
#pragma once

#include "base/table.h"

struct pool {
    struct table table;
};

struct shared;

/* Returns a new reference to `bytes`. The empty string is NULL, which the other functions
 * accept. */
struct shared *pool_get(struct pool *pool, struct span bytes);

/* Drops a reference. */
void pool_put(struct pool *pool, struct shared *shared);

/* Replaces the reference in `*shared` with one to `bytes`. */
void pool_assign(struct pool *pool, struct shared **shared, struct span bytes);

/* Valid while a reference is held. A NUL follows it. It is not aligned for anything wider than a
 * pointer. */
struct span shared_span(const struct shared *shared);

/* All references must have been dropped. */
void pool_free(struct pool *pool);

/* Frees a pool whose references are never dropped one by one. */
void pool_drop_all(struct pool *pool);

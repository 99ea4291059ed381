/* Stores each distinct byte string once. Replicas share their requests, labels and owner's kind. */
#pragma once

#include "base/table.h"

struct pool {
    struct table table;
};

struct shared;

/* Takes a reference. The empty string is NULL, which the other functions accept. */
struct shared *pool_get(struct pool *pool, struct span bytes);

/* Gives a reference back. */
void pool_put(struct pool *pool, struct shared *shared);

/* Makes a reference that is held refer to `bytes`. */
void pool_assign(struct pool *pool, struct shared **shared, struct span bytes);

/* Valid while a reference is held. Not aligned for anything wider than a pointer. */
struct span shared_span(const struct shared *shared);

/* Every reference must have been given back. */
void pool_free(struct pool *pool);

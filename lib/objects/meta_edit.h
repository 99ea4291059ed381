/* Changes an object's labels and annotations in memory, as kubectl would on the server. */
#pragma once

#include "wire/meta.h"

/* Sets a key in an array of struct pair. A value whose data is NULL removes it. */
void pairs_set(struct array *pairs, struct pair edit, struct arena *arena);

/* What `kubectl apply` of `wanted` makes of `live`. Keys that the last apply set and this one lacks
 * are removed, and those that others set stay. */
void meta_apply(struct meta *live, const struct meta *wanted, struct arena *arena);

/* A fresh heartbeat vouches only for the statuses that its controller keeps up to date. */
#pragma once

#include "cli/published.h"

/* Sets `doubt` in each of `statuses`, a sorted array of struct published, that `cluster` does not
 * vouch for. They are those of `namespace`, or with NULL of all. */
void freshness_check(struct session *session, const struct published *cluster,
                     const char *namespace, struct array statuses, struct arena *arena);

/* Applies the rules of reports/freshness.h to the statuses that a command has read. */
#pragma once

#include "cli/published.h"

/* Sets `stale_reason` in each status that the live controller behind `cluster` does not keep up to
 * date. `statuses` is what published_find gave for `namespace`. If the controller has --namespaces,
 * this reads the namespaces' labels from the API server. */
void freshness_check(struct session *session, const struct published *cluster,
                     const char *namespace, struct array statuses, struct arena *arena);

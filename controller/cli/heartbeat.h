/* Whether a controller is running, by its holdfast-cluster.
 *
 * Anyone who can write a ConfigMap in some namespace can make one there, so only that of the system
 * namespace is believed. */
#pragma once

#include "cli/published.h"

/* --system-namespace, into a const char *. */
extern const struct flag system_namespace_flags[];

enum freshness { FRESH, STALE, FRESHNESS_UNKNOWN };

struct heartbeat {
    enum freshness freshness;
    const struct published *cluster; /* the system namespace's; NULL if there is none to read */
    struct moment at;
    struct error fault; /* why it is not fresh, as a clause */

    /* Of struct published: those with a fresh heartbeat in other namespaces. They are looked for
     * only if no system namespace was named, and the usual one has no fresh heartbeat. */
    struct array elsewhere;
};

/* With NULL, the system namespace is holdfast-system. The result points into the arena. */
struct heartbeat heartbeat_find(struct session *session, const char *system_namespace,
                                struct arena *arena);

/* Says on stderr that the heartbeats `elsewhere` are not believed, if there are any. */
void heartbeat_notice_elsewhere(const struct heartbeat *heartbeat);

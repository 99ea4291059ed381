/* Whether a controller is running, by its holdfast-cluster.
 *
 * Anyone who can write a ConfigMap in some namespace can make one there, so only that of the system
 * namespace is believed. One that is made beside a controller's can make the answer unknown, but
 * cannot take its place. */
#pragma once

#include "cli/published.h"

/* --system-namespace, into a const char *. */
extern const struct flag system_namespace_flags[];

enum freshness { FRESH, STALE, FRESHNESS_UNKNOWN };

struct heartbeat {
    enum freshness freshness;
    const struct published *cluster; /* the system namespace's; NULL if there is none to read */
    bool is_assumed;                 /* that namespace was taken because it has the only one */
    struct moment at;
    struct error fault; /* why it is not fresh, as a clause */

    /* Of struct published: those with a fresh heartbeat in other namespaces. They are looked for
     * only if no system namespace was named, and the usual one has no fresh heartbeat. */
    struct array elsewhere;
};

/* With NULL, the system namespace is holdfast-system; or if that has no holdfast-cluster, the only
 * namespace that has one. The result points into the arena. */
struct heartbeat heartbeat_find(struct session *session, const char *system_namespace,
                                struct arena *arena);

/* Says on stderr which system namespace was assumed, if one was. */
void heartbeat_notice_assumed(const struct heartbeat *heartbeat);

/* Says on stderr that the heartbeats `elsewhere` are not believed, if there are any. */
void heartbeat_notice_elsewhere(const struct heartbeat *heartbeat);

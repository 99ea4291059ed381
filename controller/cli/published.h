/* The status ConfigMaps, as a command reads them. Tenants can edit these, so all of it is text that
 * is not trusted. */
#pragma once

#include "cli/session.h"
#include "reports/configmap.h"

/* Everything is in the arena that it was read into. */
struct published {
    struct span namespace;
    struct stored_status stored;
    struct array data; /* of struct pair */
    struct span json;
    const char *stale_reason; /* why the heartbeat does not vouch for it; see vouching.h */
};

/* Appends those of that name that are holdfast's to `found`, an array of struct published, in order
 * of namespace. With a namespace this needs only `get`; with NULL, for all, it needs `list`. */
MUST_USE bool published_find(struct session *session, const char *name, const char *namespace,
                             struct array *found, struct arena *arena, struct error *err);

/* The one in that namespace among those `found`, or NULL. */
struct published *published_in(struct array found, struct span namespace);

/* The holdfast-cluster of `namespace`. With NULL it is that of holdfast-system, where no tenant can
 * write; failing that, the one with the newest heartbeat. The error is ERROR_MISSING if there is
 * certainly none. */
MUST_USE bool published_cluster(struct session *session, const char *namespace,
                                const struct published **cluster, struct arena *arena,
                                struct error *err);

/* Whether its controller was alive within the last three minutes. */
bool published_is_fresh(const struct published *cluster, millis now);

struct published_config {
    struct array autoscaler_names;
    key_set autoscalers;
    struct span max_hold, namespaces, spot_nodes;
};

/* The settings of the controller that wrote it. */
MUST_USE bool published_read_config(const struct published *published,
                                    struct published_config *config, struct arena *arena,
                                    struct error *err);

/* Why the controller's writes to a pod fail; empty if the status does not say. */
struct span published_failure(const struct published *status, struct span pod, struct arena *arena);

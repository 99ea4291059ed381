/* The status ConfigMaps, as a command reads them. A namespace's users can edit these, so none of
 * their text is trusted. */
#pragma once

#include "cli/session.h"
#include "reports/configmap.h"
#include "reports/freshness.h"

/* Everything is in the arena that it was read into. */
struct published {
    struct span namespace; /* first, for span_compare_items */
    struct stored_status stored;
    struct span values[STATUS_KEY_COUNT]; /* a missing key's data is NULL */
    const char *stale_reason;             /* why it cannot be trusted; see published_check_stale */
};

/* Finds holdfast's ConfigMaps with that name. `found` becomes an array of struct published, sorted
 * by namespace. With a namespace this needs only `get`. With NULL, for all namespaces, it needs
 * `list`. */
MUST_USE bool published_find(struct session *session, const char *name, const char *namespace,
                             struct array *found, struct arena *arena, struct error *err);

/* The holdfast-cluster of `namespace`. With NULL it is that of holdfast-system, where only
 * administrators can write, or if that has none, the one with the newest heartbeat. The error is
 * ERROR_MISSING if there is certainly none. */
MUST_USE bool published_cluster(struct session *session, const char *namespace,
                                const struct published **cluster, struct arena *arena,
                                struct error *err);

/* Reads its status.json, and fails unless that has the settings of the controller that wrote it. */
MUST_USE bool published_read(const struct published *published, struct status_json *status,
                             struct arena *arena, struct error *err);

/* Sets `stale_reason` in each status that the live controller behind `cluster` does not keep up to
 * date. `statuses` is what published_find gave for `namespace`. If the controller has --namespaces,
 * this reads the namespaces' labels from the API server. */
void published_check_stale(struct session *session, const struct published *cluster,
                           const char *namespace, struct array statuses, struct arena *arena);

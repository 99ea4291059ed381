/* Whether a stored status can be trusted. It can if the heartbeat in holdfast-cluster is fresh, and
 * the controller that wrote the heartbeat keeps this status up to date. */
#pragma once

#include "reports/status_json.h"

/* The time of a heartbeat. Gives 0 if there is none, or if it is more than a minute ahead. */
millis heartbeat_time(struct moment heartbeat, millis now);

/* Whether the controller was alive within the last three minutes. */
bool heartbeat_is_fresh(struct moment heartbeat, millis now);

/* Why a live controller, whose own status is `cluster`, does not keep the status of `namespace` up
 * to date; NULL if it does. `text` is that namespace's status.json. The caller must first check
 * that the namespace is within --namespaces, which takes the namespace's labels. */
const char *status_stale_reason(const struct status_json *cluster, struct span namespace,
                                struct span text);

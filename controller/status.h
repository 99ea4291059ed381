/* The ConfigMaps: holdfast-status for each namespace, and holdfast-cluster. */
#pragma once

#include "controller/state.h"

void status_open_tenant(struct tenant *tenant);
void status_close_tenant(struct tenant *tenant);
void status_open_cluster(struct controller *controller);

/* Whether the namespace's status and Events may be written now. */
bool status_is_live(const struct tenant *tenant);

/* Whether the namespace should have a status, and that cannot be written. */
bool status_is_unpublished(const struct tenant *tenant);

/* Something that the namespace's status shows has changed. */
void status_touch(struct tenant *tenant);
void status_touch_all(struct controller *controller);

/* What the watch says of a holdfast-status; `body` is NULL if it is gone. */
void status_observe(struct controller *controller, struct span namespace,
                    const struct configmap_body *body);

/* At the start: learns from the stored statuses which policies were edited while nobody watched. */
void status_recall_edits(struct controller *controller);

/* Around a list of them. */
void status_begin_list(struct controller *controller);
void status_sweep(struct controller *controller);

bool status_tenants_are_settled(const struct controller *controller);

/* The controller: follows the cluster, holds and releases pods, and publishes the status.
 * It reaches the world only through a client, so a simulation can run all of it. */
#pragma once

#include "kube/transport.h"
#include "policy/facts.h"

struct controller_options {
    struct settings settings;
    const char *system_namespace;
    millis status_interval, release_delay;
    double qps;
    bool once, dry_run;

    /* For leader election: a client for the Lease alone, or NULL; and this replica's unique name.
     */
    const struct client *lease_client;
    const char *identity;

    /* Called when --once is through, when the start fails for good, or after controller_stop.
     * `err` is NULL on success.
     * The controller is to be freed afterwards, but not from inside the call. */
    void (*finished)(void *context, const struct error *err);
    void *context;
};

/* The arguments must outlive the controller. */
struct controller *controller_start(const struct controller_options *options,
                                    const struct client *client);

/* Whether every first list is complete. It stays so, whatever becomes of the server. */
bool controller_is_synced(const struct controller *controller);

/* Stops writing, and hands the Lease over. */
void controller_stop(struct controller *controller);

/* Stops at once. All that matters is stored in the cluster, so nothing needs finishing. */
void controller_free(struct controller *controller);

/* Keeps the credentials current. Files are read again every minute. An exec plugin is run again
 * shortly before its answer expires. Both happen at once when the server rejects what we sent. */
#pragma once

#include "base/list.h"
#include "kube/credentials.h"
#include "kube/plugin.h"

/* To stop waiting, remove the link from its list. */
struct auth_waiter {
    struct link link;
    void (*ready)(struct auth_waiter *waiter, const struct error *err); /* `err` is NULL if it is */
};

struct auth {
    struct credentials credentials;
    unsigned generation; /* counts the times that they were loaded */

    const struct kubeconfig *config;
    struct clock *clock;
    millis loaded, refresh_at;
    millis usable_until;  /* on the wall clock, as a plugin gives it */
    struct error failure; /* of the last run of the plugin */
    struct plugin plugin;
    struct list waiters;
};

/* The arguments must outlive `auth`. Free it afterwards, whatever the result; a zeroed one too. */
MUST_USE bool auth_open(struct auth *auth, const struct kubeconfig *config, struct loop *loop,
                        struct error *err);

/* Calls `ready` when there are credentials to send, or none can be had; mostly before it returns.
 */
void auth_wait(struct auth *auth, struct auth_waiter *waiter);

/* The credentials of that generation did not work. Adds to `err` why there are no newer ones. */
void auth_rejected(struct auth *auth, unsigned generation, struct error *err);

void auth_free(struct auth *auth);

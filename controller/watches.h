/* Runs a table of watches, and tells the reconcilers' state when they are synced and current. */
#pragma once

#include "controller/ledger_feed.h"
#include "kube/server_version.h"
#include "reconcile/state.h"

/* A row of the table. */
struct watch_type {
    const char *name; /* in the metrics; NULL ends the table */
    const struct collection *collection;
    bool feeds_ledger; /* its store is the ledger_feed, and not the state */
    bool in_system_namespace;
    bool is_needed;   /* it can hold pods without this watch, but it cannot vouch for an answer */
    key_set only_for; /* if not 0, it runs only when one of these autoscalers is enabled */

    /* Set for a watch that the controller can do without. It is told whether the objects are known.
     */
    void (*set_known)(struct ledger *ledger, bool known);
};

struct watch {
    const struct watch_type *type;
    struct watches *watches;
    struct reflector reflector;
    unsigned denials;     /* in a row */
    bool was_absent;      /* its CRD was, after the last list */
    millis healthy_since; /* NEVER while it is down */
};

struct watches {
    /* Set these in a zeroed struct, then start it. */
    const struct watch_type *table;
    struct state *state;
    bool consistent_lists; /* never list from the API server's cache */
    void (*on_synced)(struct watches *watches);
    void (*on_reviewed)(struct watches *watches); /* `sees_pods` or `current` may have changed */

    bool sees_pods; /* the watch of pods is current */

    struct array all; /* of struct watch */
    struct arena arena;
    struct ledger_feed feed;
    struct server_version_poll version;
    struct timer review;
    millis wait_until; /* for the optional watches at the start; 0 until the others are synced */
};

void watches_start(struct watches *watches);

/* Opens the watches again, to be sure that they are alive. */
void watches_verify(struct watches *watches);

void watches_free(struct watches *watches);

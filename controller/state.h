/* What the parts of the controller share.
 *
 *     sources.c    the watches feed the ledger
 *     controller.c the ledger's changes reach the two kinds of writer
 *     holds.c      when a pod is written;  hold_write.c: how
 *     status.c     what is published;      publisher.c: when and how
 *     announcer.c  the Events
 *     leadership.c whether to write at all
 *     metrics.c    what a scrape is told;  server.c: how */
#pragma once

#include "controller/announcer.h"
#include "controller/controller.h"
#include "controller/counters.h"
#include "controller/publisher.h"
#include "controller/trouble.h"
#include "kube/election.h"
#include "kube/reflector.h"
#include "kube/server_version.h"
#include "ledger/ledger.h"
#include "objects/pod.h"

/* With --once, how often a read or a write is tried. */
enum { ONCE_ATTEMPTS = 3 };

#define SYSTEM_NAMESPACE_ADVICE "; create the namespace, or name another with --system-namespace"

enum source {
    SOURCE_NAMESPACES,
    SOURCE_PODS,
    SOURCE_STATUSES,
    SOURCE_CLUSTER,
    SOURCE_NODES, /* last: the controller can do without */
    SOURCE_COUNT
};

struct controller {
    const struct controller_options *options;
    const struct client *client;
    struct clock *clock;
    millis started;

    struct server_version_poll version;
    struct reflector sources[SOURCE_COUNT];
    struct decode_scratch scratch;
    struct timer node_wait; /* how long the start waits for nodes */
    bool nodes_settled;     /* the start waits for them no longer */
    unsigned node_denials;  /* in a row */
    bool connected;         /* the server has answered, and the watches have been started */
    bool synced;            /* every first list is complete */

    struct ledger ledger;
    struct ledger_observer observer;
    struct timer tick; /* keeps the ledger's time */

    struct election election;
    char *known_leader; /* as last logged */

    struct workqueue queue;
    struct list open_tasks, closed_tasks; /* with a write still to do, and without */
    struct publisher cluster;
    struct troubles troubles;
    struct counters counters;

    /* --once goes through these in turn, so each ConfigMap is written once, with final figures. */
    enum stage { STAGE_HOLDS, STAGE_STATUSES, STAGE_CLUSTER, STAGE_OVER } stage;
    struct timer review;
    unsigned given_up; /* writes that --once has stopped trying */
    struct error outcome;
};

/* The controller's side of an account. */
struct tenant {
    struct controller *controller;
    struct namespace_record *namespace;
    struct lane lane;
    struct list releasing, failing; /* of tasks; the first is in order of time */
    struct confirmation {
        uint64_t resource_version; /* of the Namespace, as a consistent read gave it */
        millis asked, answered;
    } confirmation;
    struct publisher status;
    struct announcer announcer;
};

/* Creates it if need be. It lives as long as the account. */
struct tenant *tenant_of(struct controller *controller, struct namespace_record *record);

/* Brings the ledger's time up to the clock's. */
void controller_keep_time(struct controller *controller);

/* Every first list is complete. */
void controller_on_synced(struct controller *controller);

/* A request that the run depends on has failed that many times in a row. */
void controller_report(struct controller *controller, const char *verb, const char *resource,
                       unsigned failures, const struct error *err);

/* Ends the run; `err` is NULL for a success. */
void controller_finish(struct controller *controller, const struct error *err);

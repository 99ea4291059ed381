/* Leader election on a Lease, by client-go's rules.
 *
 * No two clocks are compared. A standby takes the Lease when it has seen it unchanged for its
 * duration, 15 seconds. A leader stops 10 seconds after it sent its last renewal that succeeded,
 * which is before anyone can have seen that renewal. */
#pragma once

#include "kube/lease.h"
#include "kube/transport.h"

struct election {
    /* Set these in a zeroed election, then start it. */
    const struct client *client; /* one of its own, so that a backlog cannot delay a renewal */
    const char *namespace, *name, *identity;
    void (*changed)(struct election *election); /* one of the members that others may read has */
    void (*on_error)(struct election *election, const char *verb, const struct error *err,
                     const struct reply *reply);

    /* The Lease is free, and has been for that long. Returns whether to take it. */
    bool (*may_take)(struct election *election, millis free_for);

    /* Others may read these. */
    millis leads_until; /* 0 for a standby */
    millis renews_at;   /* for the leader */
    struct lease lease; /* as last seen */
    bool may_hold;      /* the Lease may name us, so a standby would have to wait it out */
    bool stepping_down;
    unsigned failures; /* in a row */

    struct arena arena; /* behind `lease` */
    millis seen_changing, free_since, sent;
    bool is_current; /* `lease` is the reply to our last request, so it may be written over */
    struct call call;
    struct timer next, deadline;
};

void election_start(struct election *election);

/* Stops leading, and empties the holder so that a standby need not wait. The election goes on. */
void election_step_down(struct election *election);

/* Has a standby look at the Lease now, and not at its next turn. */
void election_poll(struct election *election);

/* Accepts one that was never started. */
void election_free(struct election *election);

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
    void (*changed)(struct election *election); /* `leads_until` or `lease.holder` has */
    void (*on_error)(struct election *election, const char *verb, const struct error *err);
    void (*resigned)(struct election *election);

    /* Others may read these. */
    millis leads_until; /* 0 for a standby */
    struct lease lease; /* as last seen */
    unsigned failures;  /* in a row */

    struct arena arena; /* behind `lease` */
    millis seen_changing, sent;
    bool is_current; /* `lease` is the reply to our last request, so it may be written over */
    bool may_hold;   /* we have sent a write that names us */
    bool resigning;
    struct call call;
    struct timer next, deadline;
};

void election_start(struct election *election);

/* Stops leading, and empties the holder so that a standby need not wait. Calls `resigned` within
 * two seconds, and never from inside this call. */
void election_resign(struct election *election);

/* Accepts one that was never started. */
void election_free(struct election *election);

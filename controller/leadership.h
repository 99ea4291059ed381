/* Lets the writer write while this replica holds the Lease. A standby does everything else, so it
 * is ready to take over. */
#pragma once

#include "kube/election.h"
#include "reconcile/state.h"

struct leadership {
    struct election election;
    struct state *state;
    char *known_leader; /* as last logged */
};

/* Without a `client` there is no election, and the writer may always write. `on_resigned` is called
 * after election_resign in either case. */
void leadership_init(struct leadership *leadership, struct state *state,
                     const struct client *client, const char *identity,
                     void (*on_resigned)(struct election *election));

void leadership_free(struct leadership *leadership);

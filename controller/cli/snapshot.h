/* One look at the cluster, through the same ledger that the controller keeps. */
#pragma once

#include "controller/cli/session.h"
#include "core/ledger.h"
#include "model/viewer.h"

struct snapshot {
    struct session *session;
    struct ledger ledger;
    struct viewer viewer;
    unsigned minor;
};

/* The arguments must outlive the snapshot. `minor` is the server's. */
void snapshot_init(struct snapshot *snapshot, struct session *session,
                   const struct settings *settings, unsigned minor);

MUST_USE bool snapshot_read_namespaces(struct snapshot *snapshot, struct error *err);
MUST_USE bool snapshot_read_nodes(struct snapshot *snapshot, struct error *err);
MUST_USE bool snapshot_read_pods(struct snapshot *snapshot, struct error *err);

void snapshot_free(struct snapshot *snapshot);

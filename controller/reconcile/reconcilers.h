/* The reconcilers, one to a file, and the collections that they follow beside the ledger's. */
#pragma once

#include "kube/reflector.h"
#include "reconcile/state.h"

extern const struct reconciler hold_reconciler, disruption_reconciler, event_reconciler,
    namespace_status_reconciler, cluster_status_reconciler, withdrawal_reconciler,
    retire_reconciler, policy_status_reconciler, event_outbox_reconciler;

/* Their store is the struct state. */
extern const struct collection namespace_statuses, cluster_statuses;

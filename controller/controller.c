#include "controller/controller.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "reconcile/reconcilers.h"

/* What the controller reads. */
static const struct watch_type watch_table[] = {
    {"namespaces", &ledger_namespaces, .feeds_ledger = true},
    {"pods", &ledger_pods, .feeds_ledger = true},
    {STATUS_NAME, .collection = &namespace_statuses},
    {CLUSTER_NAME, &cluster_statuses, .in_system_namespace = true},
    {"nodes", &ledger_nodes, .feeds_ledger = true, .set_known = ledger_set_nodes_known},
    {"nodeclaims", &ledger_node_claims, .feeds_ledger = true, .set_known = ledger_set_claims_known,
     .only_for = KEY_OF(KARPENTER)},
    {0},
};

/* What it writes. */
static const struct reconciler *const reconcilers[] = {
    &hold_reconciler,
    &event_reconciler,
    &namespace_status_reconciler,
    &cluster_status_reconciler,
    NULL,
};

/* The election waits for the first lists, so the Lease never goes to a replica that cannot act. */
static void on_synced(struct watches *watches)
{
    struct controller *controller = OWNER_OF(watches, struct controller, watches);

    if (controller->options->lease_client && !controller->stopping)
        election_start(&controller->leadership.election);
}

static void on_fatal_error(struct error_log *errors, const struct error *err)
{
    controller_stop(OWNER_OF(errors, struct controller, errors), err);
}

static void on_resigned(struct election *election)
{
    const struct controller *controller =
        OWNER_OF(election, struct controller, leadership.election);
    const struct error *outcome = &controller->outcome;

    controller->options->finished(controller->options->context,
                                  outcome->kind != ERROR_NONE ? outcome : NULL);
}

struct controller *controller_start(const struct controller_options *options,
                                    const struct client *client)
{
    struct controller *controller = must_alloc(sizeof *controller);

    *controller = (struct controller){
        .options = options,
        .started = client->clock->now,
        .errors = {client->clock, options->max_attempts, .end_run = on_fatal_error},
        .writer = {client, &controller->errors, .dry_run = options->dry_run},
        .state = {&options->reconcile, reconcilers, &controller->writer, .clock = client->clock},
        .watches = {watch_table, &controller->state, options->consistent_lists,
                    .on_synced = on_synced},
    };
    workqueue_init(&controller->writer.queue, client->clock, options->qps);
    state_start(&controller->state);
    leadership_init(&controller->leadership, &controller->state, options->lease_client,
                    options->identity, on_resigned);
    watches_start(&controller->watches);
    return controller;
}

bool controller_is_leading(const struct controller *controller)
{
    return controller->state.synced && api_writer_is_allowed(&controller->writer);
}

void controller_stop(struct controller *controller, const struct error *err)
{
    if (controller->stopping)
        return;
    controller->stopping = true;
    if (err)
        controller->outcome = *err;
    election_resign(&controller->leadership.election);
}

void controller_free(struct controller *controller)
{
    leadership_free(&controller->leadership);
    watches_free(&controller->watches);
    state_free(&controller->state);
    workqueue_free(&controller->writer.queue);
    error_log_free(&controller->errors);
    free(controller);
}

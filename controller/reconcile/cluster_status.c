/* Keeps holdfast-cluster up to date, and its heartbeat fresh. */
#include "reconcile/publisher.h"
#include "reconcile/reconcilers.h"

#define HEARTBEAT_INTERVAL MINUTE

static struct state *state_of(const struct key *key)
{
    return OWNER_OF(key, struct state, cluster.key);
}

/* When the heartbeat is to be renewed. One from the future is as wrong as an old one. */
static millis beat_at(const struct state *state)
{
    const struct moment *beat = &state->cluster.stored.heartbeat;
    millis age = state->clock->wall - beat->at;

    if (!beat->set || age <= -HEARTBEAT_INTERVAL)
        return 0;
    return state->clock->now + HEARTBEAT_INTERVAL - age;
}

/* Each write renews the heartbeat, which says that every figure is current. So there is none while
 * a watch is down. */
static void touch(struct state *state)
{
    struct publisher *cluster = &state->cluster;
    millis due = publisher_touch(cluster, state->pod_keys.count > 0);

    key_enqueue(&cluster->key, PRIORITY_LOW, state->synced && state->current ? due : NEVER);
}

static void render(const struct publisher *status, struct status_data *data, millis updated)
{
    struct cluster_report report = {.ledger = &state_of(&status->key)->ledger};

    TABLE_EACH (const struct namespace_record, record, &report.ledger->namespaces) {
        const struct namespace_state *namespace = record->owner;

        if (namespace_state_is_unpublished(namespace))
            failures_add(&report.unpublished, record->name, namespace->status.key.problem);
    }
    report_cluster(data, &report, updated);
}

static struct result reconcile(struct key *key, struct buffer *body)
{
    struct state *state = state_of(key);

    return publisher_reconcile(&state->cluster, render, beat_at(state), body);
}

static void check_reply(struct key *key, const struct meta *meta UNUSED, struct error *err)
{
    if (err->kind == ERROR_MISSING && !state_of(key)->cluster.replacing) {
        err->kind = ERROR_REFUSED;
        error_append(err, SYSTEM_NAMESPACE_ADVICE);
    }
}

static void on_turn_ended(struct key *key, enum outcome outcome)
{
    struct state *state = state_of(key);

    /* A long status interval does not slow the heartbeat. */
    publisher_end_turn(&state->cluster, outcome,
                       MIN(state->options->status_interval, HEARTBEAT_INTERVAL));
    if (state->cluster.dirty_since != NEVER)
        touch(state);
}

static void on_namespace_changed(struct namespace_state *namespace)
{
    touch(namespace->state);
}

static void on_node_changed(struct state *state, struct node *node UNUSED)
{
    touch(state);
}

static void start(struct state *state)
{
    static const struct key_type type = {STAGE_CLUSTER, 0,    reconcile,        check_reply,
                                         on_turn_ended, NULL, publisher_subject};

    publisher_init(&state->cluster, &type, state, state->options->system_namespace, CLUSTER_NAME);
}

static void stop(struct state *state)
{
    key_free(&state->cluster.key);
}

const struct reconciler cluster_status_reconciler = {
    status_operations,
    .namespace_changed = on_namespace_changed,
    .node_changed = on_node_changed,
    .start = start,
    .resync = touch,
    .current_changed = touch,
    .stop = stop,
};

static void observe(struct state *state, const struct configmap_body *body)
{
    publisher_observe(&state->cluster, body);
    touch(state);
}

static void begin_list(void *store)
{
    ((struct state *)store)->cluster.listed = false;
}

static bool put(void *state, const void *body, struct error *err UNUSED)
{
    observe(state, body);
    return true;
}

static void sweep(void *store)
{
    if (!((struct state *)store)->cluster.listed)
        observe(store, NULL);
}

static void drop(void *state, const struct meta *meta UNUSED)
{
    observe(state, NULL);
}

const struct collection cluster_statuses = {&configmap_resource,
                                            BY_NAME(CLUSTER_NAME),
                                            configmap_fields,
                                            sizeof(struct configmap_body),
                                            begin_list,
                                            put,
                                            sweep,
                                            drop};

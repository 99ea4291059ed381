#include "controller/sources.h"

#include "controller/log.h"
#include "controller/node_source.h"
#include "controller/status.h"
#include "objects/namespace.h"

/* An older server builds a whole unpaged list in memory. */
enum { MINOR_WITH_STREAMED_LISTS = 33 };

static struct ledger *ledger_of(const struct reflector *reflector)
{
    return &((struct controller *)reflector->owner)->ledger;
}

void sources_on_error(struct reflector *reflector, const char *verb, const struct error *err)
{
    struct controller *controller = reflector->owner;
    const char *resource = reflector->kind->resource;

    count_failure(&controller->counters, OPERATION_READ, err);
    if (span_is(span_of(verb), "read"))
        log_warning("passed over an object", "resource", resource, "error", err->text);
    else if (err->kind == ERROR_STALE &&
             (reflector->step != STEP_LIST || reflector->failures < ONCE_ATTEMPTS))
        log_info("listing again", "resource", resource, "reason", err->text);
    else
        controller_report(controller, verb, resource, reflector->failures, err);
}

void sources_review_sync(struct controller *controller)
{
    for (int i = 0; i < SOURCE_NODES; i++) {
        if (!controller->sources[i].synced)
            return;
    }
    if (!controller->synced && !node_source_await(controller))
        controller_on_synced(controller);
}

static void note_listed(struct reflector *reflector)
{
    struct controller *controller = reflector->owner;

    trouble_note_success(&controller->troubles, "list", reflector->kind->resource);
    sources_review_sync(controller);
}

static void listing_namespaces(struct reflector *reflector)
{
    ledger_begin_namespaces(ledger_of(reflector));
}

static void listed_namespaces(struct reflector *reflector)
{
    ledger_sweep_namespaces(ledger_of(reflector));
    note_listed(reflector);
}

static void log_policy(const struct namespace_record *record)
{
    const struct policy *policy = &record->policy;
    const char *const words[] = {"policy",
                                 "namespace",
                                 record->name,
                                 "state",
                                 policy_state_name(policy_state(policy)),
                                 "message",
                                 policy->message.length > 0 ? buffer_text(&policy->message) : NULL,
                                 NULL};

    log_write(policy->message.length > 0 ? "warning" : "info", words);
}

static bool put_namespace(struct reflector *reflector, const void *body, struct error *err UNUSED)
{
    struct controller *controller = reflector->owner;
    struct namespace_view view = namespace_view_of(&controller->scratch, body);
    const struct namespace_record *record = ledger_find(&controller->ledger, view.name);
    uint64_t before = record ? record->fingerprint : 0;

    controller_keep_time(controller);
    ledger_put_namespace(&controller->ledger, &view);
    controller_keep_time(controller);

    record = ledger_find(&controller->ledger, view.name);
    if (record->in_scope && record->fingerprint != before)
        log_policy(record);
    return true;
}

static void drop_namespace(struct reflector *reflector, const struct meta *meta)
{
    ledger_drop_namespace(ledger_of(reflector), meta->name);
}

static void listing_pods(struct reflector *reflector)
{
    struct controller *controller = reflector->owner;

    ledger_begin_pods(&controller->ledger);
    if (reflector->synced)
        server_version_poll_now(&controller->version); /* an upgrade is one cause of a relist */
}

static void listed_pods(struct reflector *reflector)
{
    ledger_sweep_pods(ledger_of(reflector));
    note_listed(reflector);
}

static bool put_pod(struct reflector *reflector, const void *body, struct error *err)
{
    struct controller *controller = reflector->owner;
    struct pod_view view;

    if (!pod_view_of(&controller->scratch, body, controller->version.minor, &view, err))
        return false;
    controller_keep_time(controller);
    ledger_put_pod(&controller->ledger, &view);
    controller_keep_time(controller);
    return true;
}

static void drop_pod(struct reflector *reflector, const struct meta *meta)
{
    ledger_drop_pod(ledger_of(reflector), meta->namespace, meta->name);
}

static void listing_statuses(struct reflector *reflector)
{
    status_begin_list(reflector->owner);
}

static void listed_statuses(struct reflector *reflector)
{
    status_sweep(reflector->owner);
    note_listed(reflector);
}

static bool put_status(struct reflector *reflector, const void *body, struct error *err UNUSED)
{
    const struct configmap_body *configmap = body;

    status_observe(reflector->owner, configmap->meta.namespace, configmap);
    return true;
}

static void drop_status(struct reflector *reflector, const struct meta *meta)
{
    status_observe(reflector->owner, meta->namespace, NULL);
}

static struct publisher *cluster_of(const struct reflector *reflector)
{
    return &((struct controller *)reflector->owner)->cluster;
}

static void listing_cluster(struct reflector *reflector)
{
    cluster_of(reflector)->listed = false;
}

static void listed_cluster(struct reflector *reflector)
{
    if (!cluster_of(reflector)->listed)
        publisher_observe(cluster_of(reflector), NULL);
    note_listed(reflector);
}

static bool put_cluster(struct reflector *reflector, const void *body, struct error *err UNUSED)
{
    publisher_observe(cluster_of(reflector), body);
    return true;
}

static void drop_cluster(struct reflector *reflector, const struct meta *meta UNUSED)
{
    publisher_observe(cluster_of(reflector), NULL);
}

/* ConfigMaps are chosen by name and not by our label, so that we see someone else's. */
static const struct reflector_kind kinds[SOURCE_NODES] = {
    [SOURCE_NAMESPACES] = {"namespaces", NULL, meta_only_fields, sizeof(struct meta),
                           listing_namespaces, listed_namespaces, put_namespace, drop_namespace,
                           sources_on_error},
    [SOURCE_PODS] = {"pods", UNFINISHED_PODS, pod_fields, sizeof(struct pod_body), listing_pods,
                     listed_pods, put_pod, drop_pod, sources_on_error},
    [SOURCE_STATUSES] = {"configmaps", BY_NAME(STATUS_NAME), configmap_fields,
                         sizeof(struct configmap_body), listing_statuses, listed_statuses,
                         put_status, drop_status, sources_on_error},
    [SOURCE_CLUSTER] = {"configmaps", BY_NAME(CLUSTER_NAME), configmap_fields,
                        sizeof(struct configmap_body), listing_cluster, listed_cluster, put_cluster,
                        drop_cluster, sources_on_error},
};

/* How requests add up depends on the version, so pods wait for it and are read again with it. */
static void on_version(struct server_version_poll *poll)
{
    struct controller *controller = OWNER_OF(poll, struct controller, version);
    SCOPED(buffer_free) struct buffer version = {0};

    buffer_printf(&version, "1.%u", poll->minor);
    log_info(controller->connected ? "the server has a new version" : "connected", "kubernetes",
             buffer_text(&version));
    controller->sources[SOURCE_PODS].from_cache =
        poll->minor >= MINOR_WITH_STREAMED_LISTS && !controller->options->once;
    if (controller->connected) {
        reflector_relist(&controller->sources[SOURCE_PODS]);
        return;
    }
    controller->connected = true;
    for (int i = 0; i < SOURCE_COUNT; i++)
        reflector_start(&controller->sources[i]);
}

static void on_version_error(struct server_version_poll *poll, const struct error *err)
{
    struct controller *controller = OWNER_OF(poll, struct controller, version);

    controller->counters.errors[OPERATION_READ]++;

    /* At the start this is a mistake in the kubeconfig. Later it may be a rotation under way. */
    if (!controller->connected && (err->kind == ERROR_UNTRUSTED || err->kind == ERROR_INVALID ||
                                   (controller->options->once && poll->failures >= ONCE_ATTEMPTS)))
        controller_finish(controller, err);
    else
        controller_report(controller, "get", "/version", 0, err);
}

void sources_start(struct controller *controller)
{
    for (int i = 0; i < SOURCE_COUNT; i++)
        controller->sources[i] = (struct reflector){
            .kind = i == SOURCE_NODES ? &node_kind : &kinds[i],
            .client = controller->client,
            .namespace = i == SOURCE_CLUSTER ? controller->options->system_namespace : NULL,
            .owner = controller,
        };
    controller->version = (struct server_version_poll){
        .client = controller->client,
        .changed = on_version,
        .on_error = on_version_error,
    };
    server_version_poll_now(&controller->version);
}

bool sources_are_healthy(const struct controller *controller)
{
    for (int i = 0; i < SOURCE_NODES; i++) {
        if (!controller->sources[i].healthy)
            return false;
    }
    return true;
}

void sources_free(struct controller *controller)
{
    server_version_poll_stop(&controller->version);
    for (int i = 0; i < SOURCE_COUNT; i++)
        reflector_free(&controller->sources[i]);
    decode_scratch_free(&controller->scratch);
    timer_set(controller->clock, &controller->node_wait, NEVER);
}

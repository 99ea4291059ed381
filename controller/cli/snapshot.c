#include "controller/cli/snapshot.h"

#include "model/namespace.h"
#include "model/node.h"
#include "model/pod.h"

void snapshot_init(struct snapshot *snapshot, struct session *session,
                   const struct settings *settings, unsigned minor)
{
    *snapshot = (struct snapshot){.session = session, .minor = minor};
    ledger_init(&snapshot->ledger, settings, NULL);
    ledger_advance(&snapshot->ledger, session->loop.clock.wall);
}

static void begin_namespaces(void *context)
{
    ledger_begin_namespaces(&((struct snapshot *)context)->ledger);
}

static bool put_namespace(void *context, const void *body, struct error *err UNUSED)
{
    struct snapshot *snapshot = context;
    struct namespace_view view = namespace_view_of(&snapshot->viewer, body);

    ledger_put_namespace(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_namespaces(struct snapshot *snapshot, struct error *err)
{
    const struct listing listing = {
        "namespaces",     NULL,          NULL,    meta_only_fields, sizeof(struct meta),
        begin_namespaces, put_namespace, snapshot};
    bool listed = session_list(snapshot->session, &listing, err);

    ledger_sweep_namespaces(&snapshot->ledger);
    return listed;
}

static void begin_nodes(void *context)
{
    ledger_begin_nodes(&((struct snapshot *)context)->ledger);
}

static bool put_node(void *context, const void *body, struct error *err UNUSED)
{
    struct snapshot *snapshot = context;
    struct node_view view = node_view_of(&snapshot->viewer, body);

    ledger_put_node(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_nodes(struct snapshot *snapshot, struct error *err)
{
    const struct listing listing = {
        "nodes",     NULL,     NULL,    node_fields, sizeof(struct node_body),
        begin_nodes, put_node, snapshot};
    bool listed = session_list(snapshot->session, &listing, err);

    ledger_sweep_nodes(&snapshot->ledger);
    ledger_set_nodes_known(&snapshot->ledger, listed);
    return listed;
}

static void begin_pods(void *context)
{
    ledger_begin_pods(&((struct snapshot *)context)->ledger);
}

static bool put_pod(void *context, const void *body, struct error *err)
{
    struct snapshot *snapshot = context;
    struct pod_view view;

    if (!pod_view_of(&snapshot->viewer, body, snapshot->minor, &view, err))
        return false;
    ledger_put_pod(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_pods(struct snapshot *snapshot, struct error *err)
{
    const struct listing listing = {
        "pods",     NULL,    UNFINISHED_PODS, pod_fields, sizeof(struct pod_body),
        begin_pods, put_pod, snapshot};
    bool listed = session_list(snapshot->session, &listing, err);

    ledger_sweep_pods(&snapshot->ledger);
    return listed;
}

void snapshot_free(struct snapshot *snapshot)
{
    ledger_free(&snapshot->ledger);
    viewer_free(&snapshot->viewer);
}

#include "cli/snapshot.h"

#include "cli/command.h"
#include "objects/namespace.h"
#include "objects/node.h"
#include "objects/pod.h"

bool snapshot_connect(struct snapshot *snapshot, const struct connection_options *connection,
                      struct error *err)
{
    *snapshot = (struct snapshot){0};
    ledger_init(&snapshot->ledger, &snapshot->settings, NULL);
    return session_open(&snapshot->session, connection, WIRE_PROTOBUF, err) &&
           session_version(&snapshot->session, &snapshot->minor, err);
}

void snapshot_begin(struct snapshot *snapshot, struct settings_options *options,
                    const char *namespace)
{
    settings_learn(options, &snapshot->session, namespace);
    snapshot->settings = settings_of(options);
    ledger_advance(&snapshot->ledger, snapshot->session.loop.clock.wall);
}

static void begin_namespaces(void *context)
{
    ledger_begin_namespaces(&((struct snapshot *)context)->ledger);
}

static bool put_namespace(void *context, const void *body, struct error *err UNUSED)
{
    struct snapshot *snapshot = context;
    struct namespace_view view = namespace_view_of(&snapshot->scratch, body);

    ledger_put_namespace(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_namespaces(struct snapshot *snapshot, struct error *err)
{
    const struct listing listing = {
        "namespaces",     NULL,          NULL,    meta_only_fields, sizeof(struct meta),
        begin_namespaces, put_namespace, snapshot};
    bool listed = session_list(&snapshot->session, &listing, err);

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
    struct node_view view = node_view_of(&snapshot->scratch, body);

    ledger_put_node(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_nodes(struct snapshot *snapshot, struct error *err)
{
    const struct listing listing = {
        "nodes",     NULL,     NULL,    node_fields, sizeof(struct node_body),
        begin_nodes, put_node, snapshot};
    bool listed = session_list(&snapshot->session, &listing, err);

    ledger_sweep_nodes(&snapshot->ledger);
    ledger_set_nodes_known(&snapshot->ledger, listed);
    return listed;
}

bool snapshot_try_nodes(struct snapshot *snapshot, struct error *err)
{
    if (snapshot_read_nodes(snapshot, err))
        return true;
    if (err->kind == ERROR_REFUSED)
        notice("the nodes' capacity and labels are unknown, since %s", err->text);
    return err->kind == ERROR_REFUSED;
}

static void begin_pods(void *context)
{
    ledger_begin_pods(&((struct snapshot *)context)->ledger);
}

static bool put_pod(void *context, const void *body, struct error *err)
{
    struct snapshot *snapshot = context;
    struct pod_view view;

    if (!pod_view_of(&snapshot->scratch, body, snapshot->minor, &view, err))
        return false;
    ledger_put_pod(&snapshot->ledger, &view);
    return true;
}

bool snapshot_read_pods(struct snapshot *snapshot, const char *namespace, struct error *err)
{
    const struct listing listing = {
        "pods",     namespace, UNFINISHED_PODS, pod_fields, sizeof(struct pod_body),
        begin_pods, put_pod,   snapshot};
    bool listed = session_list(&snapshot->session, &listing, err);

    ledger_sweep_pods(&snapshot->ledger);
    return listed;
}

void snapshot_close(struct snapshot *snapshot)
{
    ledger_free(&snapshot->ledger);
    decode_scratch_free(&snapshot->scratch);
    session_close(&snapshot->session);
}

#include "cli/node_reads.h"

#include "cli/batch.h"

/* For more nodes or namespaces than this, one list of them all is cheaper than a request each. */
enum { FEW = 20 };

const struct node *snapshot_node(const struct snapshot *snapshot, const char *name)
{
    const struct node *node = TABLE_FIND(&snapshot->ledger.nodes, struct node, span_of(name));

    return node && node->known ? node : NULL;
}

bool snapshot_read_node(struct snapshot *snapshot, const char *name, struct error *err)
{
    if (session_read(&snapshot->session, &ledger_nodes, NULL, name, &snapshot->feed, err))
        return true;
    if (err->kind == ERROR_MISSING)
        ledger_drop_node(&snapshot->ledger, span_of(name));
    return err->kind == ERROR_MISSING;
}

bool snapshot_read_named_nodes(struct snapshot *snapshot, struct array names, struct error *err)
{
    if (names.count > FEW)
        return snapshot_read_nodes(snapshot, err);
    ARRAY_EACH (const char *, name, names) {
        if (!snapshot_read_node(snapshot, *name, err))
            return false;
    }
    ledger_set_nodes_known(&snapshot->ledger, true);
    return true;
}

static void keep_pods(void *feed UNUSED)
{
}

/* Adds to the pods that the ledger has. The node "" gives the unbound ones. */
static MUST_USE bool add_pods_on(struct snapshot *snapshot, const char *node, struct error *err)
{
    SCOPED(buffer_free) struct buffer selector = {0};
    struct collection pods = ledger_pods;

    buffer_printf(&selector, "%s,spec.nodeName%%3D%s", pods.field_selector, node);
    pods.field_selector = buffer_text(&selector);
    pods.begin = pods.sweep = keep_pods;
    return session_list(&snapshot->session, &pods, NULL, &snapshot->feed, err);
}

static MUST_USE bool read_pods(struct snapshot *snapshot, struct array names, bool unbound,
                               struct error *err)
{
    if (names.count > FEW)
        return snapshot_read_pods(snapshot, NULL, err);
    ledger_begin_pods(&snapshot->ledger);
    if (unbound && !add_pods_on(snapshot, "", err))
        return false;
    ARRAY_EACH (const char *, name, names) {
        if (!add_pods_on(snapshot, *name, err))
            return false;
    }
    ledger_sweep_pods(&snapshot->ledger);
    return true;
}

static MUST_USE bool read_namespaces_of_pods(struct snapshot *snapshot, struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct array names = {0};

    TABLE_EACH (const struct namespace_record, record, &snapshot->ledger.namespaces) {
        if (record->pods.count > 0)
            ARRAY_ADD(const char *, &names, &arena) = record->name;
    }
    if (names.count > FEW)
        return snapshot_read_namespaces(snapshot, err);
    ARRAY_EACH (const char *, name, names) {
        if (!session_read(&snapshot->session, &ledger_namespaces, NULL, *name, &snapshot->feed,
                          err) &&
            err->kind != ERROR_MISSING)
            return false;
    }
    return true;
}

bool snapshot_read_pods_on(struct snapshot *snapshot, struct array names, bool unbound,
                           struct error *err)
{
    snapshot->session.left_out = 0;
    if (!read_pods(snapshot, names, unbound, err) || !read_namespaces_of_pods(snapshot, err) ||
        !snapshot_read_policies(snapshot, err))
        return false;
    return snapshot->session.left_out == 0 ||
           error_set(err, ERROR_INVALID, "what was left out may be a protected pod");
}

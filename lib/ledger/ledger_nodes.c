/* The ledger's nodes. */
#include "ledger/decide.h"
#include "resources/labels.h"

static void describe(struct ledger *ledger, struct node *node, bool known, struct span labels,
                     struct span allocatable)
{
    const struct holdfast_selector *spot = ledger->settings->spot;
    bool relabelled =
        known != node->known || !span_equal(labels, node_labels(node, &ledger->node_scratch));
    bool resized = !span_equal(allocatable, shared_span(node->allocatable));

    pool_assign(&ledger->pool, &node->allocatable, allocatable);
    if (!relabelled && !resized)
        return;

    selector_inputs_store(&node->inputs, (struct selector_inputs){.labels = labels}, &ledger->pool,
                          &ledger->node_scratch);
    node->known = known;
    node->spot = known && spot && labels_match(labels, spot);
    RING_EACH (link, node->pods)
        ledger_decide_pod(ledger, OWNER_OF(link, struct pod, on_node), CAUSE_OTHER);
    LEDGER_NOTIFY(ledger, node_changed, node);
}

void ledger_put_node(struct ledger *ledger, const struct node_view *view)
{
    struct node *node = node_open(ledger, view->name);

    node->resource_version = view->resource_version;
    node->generation = ledger->node_generation;
    buffer_clear(&ledger->scratch);
    requests_pack(&ledger->scratch, view->allocatable);
    describe(ledger, node, true, view->labels, buffer_span(&ledger->scratch));
}

static void forget_node(struct ledger *ledger, struct node *node)
{
    node->resource_version = 0;
    describe(ledger, node, false, (struct span){0}, (struct span){0});
    node_close_if_unused(ledger, node);
}

void ledger_drop_node(struct ledger *ledger, struct span name)
{
    forget_node(ledger, node_open(ledger, name));
}

void ledger_begin_nodes(struct ledger *ledger)
{
    ledger->node_generation++;
}

void ledger_sweep_nodes(struct ledger *ledger)
{
    TABLE_EACH (struct node, node, &ledger->nodes) {
        if (node->generation != ledger->node_generation)
            forget_node(ledger, node);
    }
}

void ledger_set_nodes_known(struct ledger *ledger, bool known)
{
    if (known == ledger->nodes_known)
        return;
    ledger->nodes_known = known;
    ledger_decide_all(ledger);
}

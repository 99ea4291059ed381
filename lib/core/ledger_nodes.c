/* The ledger's nodes. */
#include <stdlib.h>

#include "core/labels.h"
#include "core/ledger_parts.h"

struct node *ledger_open_node(struct ledger *ledger, struct span name)
{
    struct node *node = TABLE_FIND(&ledger->nodes, struct node, name);

    return node ? node : TABLE_ADD(&ledger->nodes, struct node, name);
}

void ledger_tidy_node(struct ledger *ledger, struct node *node)
{
    if (node->known || !ring_is_empty(&node->pods))
        return;
    traits_free(&node->traits, &ledger->pool);
    tally_free(&node->tally);
    free(node->pins.items);
    TABLE_REMOVE(&ledger->nodes, node);
}

/* Returns whether anything has changed. */
static bool describe(struct ledger *ledger, struct node *node, bool known, struct span labels,
                     struct span allocatable)
{
    const struct holdfast_selector *spot = ledger->settings->spot;
    bool relabelled =
        known != node->known || !span_equal(labels, node_labels(node, &ledger->node_scratch));
    bool resized = !span_equal(allocatable, shared_span(node->allocatable));

    pool_assign(&ledger->pool, &node->allocatable, allocatable);
    if (!relabelled)
        return resized;

    traits_keep(&node->traits, (struct pod_traits){.labels = labels}, &ledger->pool,
                &ledger->node_scratch);
    node->known = known;
    node->spot = known && spot && labels_match(labels, spot);
    RING_EACH (link, node->pods)
        ledger_decide_pod(ledger, OWNER_OF(link, struct pod, on_node), CAUSE_OTHER);
    return true;
}

bool ledger_put_node(struct ledger *ledger, const struct node_view *view)
{
    struct node *node = ledger_open_node(ledger, view->name);

    node->version = view->version;
    node->generation = ledger->node_generation;
    buffer_clear(&ledger->scratch);
    tally_pack(&ledger->scratch, view->allocatable);
    return describe(ledger, node, true, view->labels, buffer_span(&ledger->scratch));
}

static void forget_node(struct ledger *ledger, struct node *node)
{
    node->version = 0;
    describe(ledger, node, false, (struct span){0}, (struct span){0});
    ledger_tidy_node(ledger, node);
}

void ledger_drop_node(struct ledger *ledger, struct span name)
{
    forget_node(ledger, ledger_open_node(ledger, name));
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

#include "core/node.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "core/ledger.h"

/* The one account that pins the node, if there is just one. */
static struct account *sole_pinner(const struct node *node)
{
    return node->pins.count == 1 ? ((const struct pin *)node->pins.items)->account : NULL;
}

/* A node has room for a few hundred pods, so a search beats a table. There can be a pin for nearly
 * every pod, so the array grows by just one. */
static struct pin *open_pin(struct array *pins, struct account *account)
{
    ARRAY_EACH (struct pin, pin, *pins) {
        if (pin->account == account)
            return pin;
    }
    if (pins->count == pins->capacity)
        pins->items = must(reallocarray(pins->items, ++pins->capacity, sizeof(struct pin)));

    struct pin *added = (struct pin *)pins->items + pins->count++;

    *added = (struct pin){.account = account};
    account->nodes_pinned++;
    return added;
}

struct account *node_pin(struct node *node, struct account *account, bool protected, int sign)
{
    struct account *before = sole_pinner(node);
    struct pin *pin = open_pin(&node->pins, account);

    pin->pods += sign;
    pin->protected += protected ? sign : 0;
    if (pin->pods == 0) {
        *pin = ((struct pin *)node->pins.items)[--node->pins.count];
        account->nodes_pinned--;
    }

    struct account *after = sole_pinner(node);

    if (before)
        before->nodes_pinned_alone--;
    if (after)
        after->nodes_pinned_alone++;

    struct account *other = before ? before : after;

    return before != after && other != account ? other : NULL;
}

struct span node_labels(const struct node *node, struct buffer *buffer)
{
    return node->traits.common ? traits_recall(&node->traits, buffer).labels : (struct span){0};
}

holdfast_quantity node_allocatable(const struct node *node, struct span resource)
{
    struct span packed = shared_span(node->allocatable), name;

    for (struct parts parts; tally_unpack(&packed, &name, &parts);) {
        if (span_equal(name, resource))
            return parts_total(&parts);
    }
    return 0;
}

holdfast_quantity node_idle(const struct node *node, struct span resource)
{
    holdfast_quantity idle =
        node_allocatable(node, resource) - parts_total(&tally_row(&node->tally, resource)->parts);

    return MAX(idle, 0);
}

#include "core/node.h"

#include "core/ledger.h"

/* The one account that pins the node, if there is just one. */
static struct account *sole_pinner(const struct node *node)
{
    if (node->pins.count != 1)
        return NULL;
    return ((struct pin *)table_next(&node->pins, NULL, offsetof(struct pin, entry)))->account;
}

struct account *node_pin(struct node *node, struct account *account, bool protected, int sign)
{
    struct pin *pin = TABLE_FIND(&node->pins, struct pin, entry_key(&account->entry));
    struct account *before = sole_pinner(node);

    if (!pin) {
        pin = TABLE_ADD(&node->pins, struct pin, entry_key(&account->entry));
        pin->account = account;
        account->nodes_pinned++;
    }
    pin->pods += sign;
    pin->protected += protected ? sign : 0;
    if (pin->pods == 0) {
        TABLE_REMOVE(&node->pins, pin);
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

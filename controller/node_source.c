#include "controller/node_source.h"

#include "controller/log.h"
#include "controller/sources.h"
#include "objects/node.h"

/* Without nodes the controller still holds and accounts, so the start waits only so long for them.
 */
#define NODE_WAIT (10 * SECOND)

/* More than a server gives while it starts. */
enum { NODE_DENIALS_ALLOWED = 3 };

static struct controller *controller_of(const struct reflector *reflector)
{
    return reflector->owner;
}

static void stop_awaiting_nodes(struct controller *controller)
{
    controller->nodes_settled = true;
    timer_set(controller->clock, &controller->node_wait, NEVER);
    sources_review_sync(controller);
}

static void on_node_wait(struct timer *timer)
{
    log_warning("going on without nodes for now");
    stop_awaiting_nodes(OWNER_OF(timer, struct controller, node_wait));
}

bool node_source_await(struct controller *controller)
{
    controller->node_wait.fire = on_node_wait;
    if (!controller->nodes_settled)
        timer_set(controller->clock, &controller->node_wait, controller->clock->now + NODE_WAIT);
    return !controller->nodes_settled;
}

void node_source_review(struct controller *controller)
{
    const struct reflector *reflector = &controller->sources[SOURCE_NODES];

    if (reflector->healthy)
        controller->node_denials = 0;
    ledger_set_nodes_known(&controller->ledger,
                           reflector->synced && controller->node_denials <= NODE_DENIALS_ALLOWED);
}

static void listing_nodes(struct reflector *reflector)
{
    ledger_begin_nodes(&controller_of(reflector)->ledger);
}

static void listed_nodes(struct reflector *reflector)
{
    struct controller *controller = reflector->owner;

    ledger_sweep_nodes(&controller->ledger);
    node_source_review(controller);
    publisher_touch(&controller->cluster);
    stop_awaiting_nodes(controller);
}

static bool put_node(struct reflector *reflector, const void *body, struct error *err UNUSED)
{
    struct controller *controller = reflector->owner;
    struct node_view view = node_view_of(&controller->scratch, body);

    if (ledger_put_node(&controller->ledger, &view))
        publisher_touch(&controller->cluster);
    return true;
}

static void drop_node(struct reflector *reflector, const struct meta *meta)
{
    ledger_drop_node(&controller_of(reflector)->ledger, meta->name);
}

static void on_node_error(struct reflector *reflector, const char *verb, const struct error *err)
{
    struct controller *controller = reflector->owner;

    if (err->kind != ERROR_REFUSED) {
        if (!controller->options->once)
            sources_on_error(reflector, verb, err);
    } else if (controller->node_denials++ == NODE_DENIALS_ALLOWED) {
        log_warning("going on without nodes", "error", trouble_describe(verb, "nodes", err).text);
        node_source_review(controller);
        stop_awaiting_nodes(controller);
    }
}

const struct reflector_kind node_kind = {
    "nodes",  NULL,      node_fields,  sizeof(struct node_body), listing_nodes, listed_nodes,
    put_node, drop_node, on_node_error};

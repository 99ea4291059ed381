/* How the server serves a watch, and the ways in which one fails. */
#include <inttypes.h>

#include "exchange.h"

bool watch_is_open(const struct exchange *exchange)
{
    return exchange->call && exchange->arrived && !exchange->complete && !exchange->frozen;
}

static void add_event(struct exchange *exchange, const char *type, const char *json)
{
    if (exchange->format == WIRE_PROTOBUF)
        protobuf_add_event(&exchange->out, exchange->query.resource, type, json);
    else
        buffer_printf(&exchange->out, "{\"type\":\"%s\",\"object\":%s}\n", type, json);
}

static void add_bookmark(struct exchange *exchange, uint64_t version)
{
    SCOPED(buffer_free) struct buffer json = {0};

    buffer_printf(&json, "{\"metadata\":{\"resourceVersion\":\"%" PRIu64 "\"}}", version);
    add_event(exchange, "BOOKMARK", buffer_text(&json));
}

void watch_serve(struct exchange *exchange)
{
    struct world *world = &sim_of(exchange)->world;

    if (exchange->lossy_until > world->clock.now) {
        timer_set(&world->clock, &exchange->at_server, exchange->lossy_until);
        return;
    }
    if (exchange->lossy_until != 0) {
        add_event(exchange, "ERROR", "{\"code\":410,\"message\":\"too old\"}");
        exchange->complete = true;
        exchange_send_back(exchange);
        return;
    }
    ARRAY_EACH (const struct change, change, world->history) {
        if (change->version > exchange->cursor && change->slot >= exchange->query.first &&
            change->slot < exchange->query.end)
            add_event(exchange,
                      change->object.version == 0 ? "DELETED"
                      : change->created           ? "ADDED"
                                                  : "MODIFIED",
                      change->json);
    }
    exchange->complete = world->clock.now >= exchange->ends;
    if (exchange->complete && world->version > exchange->cursor && chance(world, 50))
        add_bookmark(exchange, world->version);
    exchange->cursor = MAX(exchange->cursor, world->version);
    if (exchange->complete || exchange->out.length > 0)
        exchange_send_back(exchange);
    timer_set(&world->clock, &exchange->at_server, exchange->complete ? NEVER : exchange->ends);
}

void watch_begin(struct exchange *exchange)
{
    struct world *world = &sim_of(exchange)->world;

    exchange->status = 200;
    exchange->cursor = query_number(&exchange->query, "resourceVersion=");
    exchange->ends =
        world->clock.now + (millis)query_number(&exchange->query, "timeoutSeconds=") * SECOND;
    exchange->lossy_until = exchange->cursor < world->compacted ? world->clock.now : 0;
    watch_serve(exchange);
}

void network_announce(struct sim *sim)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (watch_is_open(exchange))
            timer_set(&sim->world.clock, &exchange->at_server, sim->world.clock.now);
    }
}

void network_freeze(struct sim *sim, enum resource resource)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        exchange->frozen |= watch_is_open(exchange) && exchange->query.resource == resource;
    }
}

void network_drop_events(struct sim *sim, enum resource resource, millis duration)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (watch_is_open(exchange) && exchange->query.resource == resource)
            exchange->lossy_until = sim->world.clock.now + duration;
    }
    network_announce(sim);
}

void network_break_watch(struct replica *replica, enum resource resource, millis duration)
{
    replica->broken = resource;
    replica->broken_until = replica->sim->world.clock.now + duration;
    LIST_EACH (link, replica->sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (exchange->port->replica == replica && watch_is_open(exchange) &&
            exchange->query.resource == resource)
            exchange_break(exchange);
    }
}

static bool follows(const struct exchange *exchange, const struct replica *replica, int slot)
{
    const struct query *query = &exchange->query;

    return exchange->call && exchange->port->replica == replica && query->is_collection &&
           slot >= query->first && slot < query->end;
}

bool network_is_watching(const struct replica *replica, int slot)
{
    LIST_EACH (link, replica->sim->exchanges) {
        const struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (follows(exchange, replica, slot) && exchange->started && !exchange->complete)
            return exchange->query.is_watch;
    }
    return false;
}

static bool has_changed_since(const struct world *world, int slot, uint64_t version)
{
    const struct change *history = world->history.items;

    for (size_t i = world->history.count; i-- > 0 && history[i].version > version;) {
        if (history[i].slot == slot)
            return true;
    }
    return false;
}

bool network_hides(const struct replica *replica, int slot)
{
    LIST_EACH (link, replica->sim->exchanges) {
        const struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (follows(exchange, replica, slot) && (exchange->frozen || exchange->lossy_until != 0))
            return has_changed_since(&replica->sim->world, slot, exchange->cursor);
    }
    return false;
}

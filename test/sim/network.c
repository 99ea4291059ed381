/* A request arrives on the world's clock, and its reply on the replica's, which can be paused. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "sim.h"

struct exchange {
    struct link link;
    struct port *port;
    struct call *call; /* NULL once the client has lost interest */
    struct buffer path, body;
    struct query query;
    millis idle_timeout;

    struct timer at_server, at_client, deadline;
    bool arrived, frozen, started, complete;
    int status;
    const char *content_type;
    struct buffer out;
    struct error breakage; /* how the connection ends, if badly */

    uint64_t cursor; /* of a watch */
    millis ends, lossy_until;
};

static struct sim *sim_of(const struct exchange *exchange)
{
    return exchange->port->replica->sim;
}

static millis after_latency(struct sim *sim)
{
    return sim->world.clock.now + 1 + roll(&sim->world, (unsigned)sim->faults.latency);
}

static void exchange_free(struct exchange *exchange)
{
    timer_set(&sim_of(exchange)->world.clock, &exchange->at_server, NEVER);
    list_remove(&exchange->link);
    buffer_free(&exchange->path);
    buffer_free(&exchange->body);
    buffer_free(&exchange->out);
    free(exchange);
}

/* A request that is on its way still arrives. The world's timer frees the exchange. */
static struct call *detach(struct exchange *exchange)
{
    struct clock *clock = &exchange->port->replica->clock;
    struct call *call = exchange->call;

    timer_set(clock, &exchange->at_client, NEVER);
    timer_set(clock, &exchange->deadline, NEVER);
    call->exchange = NULL;
    exchange->call = NULL;
    if (exchange->arrived)
        timer_set(&sim_of(exchange)->world.clock, &exchange->at_server, 0);
    return call;
}

static void give_error(struct exchange *exchange, const struct error *err)
{
    struct call *call = detach(exchange);

    call->on_reply(call, &(struct reply){.error = *err});
}

static void on_deadline(struct timer *timer)
{
    struct exchange *exchange = OWNER_OF(timer, struct exchange, deadline);

    give_error(exchange, exchange->breakage.kind != ERROR_NONE
                             ? &exchange->breakage
                             : &(struct error){ERROR_TRANSIENT, "silence"});
}

static MUST_USE bool stream_out(struct exchange *exchange, struct error *err)
{
    struct span rest = buffer_span(&exchange->out);

    if (!exchange->started)
        exchange->call->on_start(exchange->call, WIRE_JSON);
    exchange->started = true;
    while (rest.length > 0 && exchange->call) {
        if (!exchange->call->on_bytes(
                exchange->call, span_take(&rest, 1 + roll(&sim_of(exchange)->world, 4000)), err))
            return false;
    }
    buffer_clear(&exchange->out);
    return true;
}

static void at_client(struct timer *timer)
{
    struct exchange *exchange = OWNER_OF(timer, struct exchange, at_client);
    struct clock *clock = &exchange->port->replica->clock;
    struct reply reply = {.retry_after = exchange->status == 429 ? SECOND : 0};

    timer_set(clock, &exchange->deadline, clock->now + exchange->idle_timeout);
    if (exchange->status == 200 && exchange->call->on_bytes &&
        !stream_out(exchange, &reply.error)) {
        give_error(exchange, &reply.error);
    } else if (exchange->call && exchange->breakage.kind != ERROR_NONE) {
        give_error(exchange, &exchange->breakage);
    } else if (exchange->call && exchange->complete) {
        struct call *call = detach(exchange);

        reply_interpret(&reply, exchange->status, span_of(exchange->content_type),
                        buffer_span(&exchange->out));
        call->on_reply(call, &reply);
    }
}

static void send_back(struct exchange *exchange)
{
    if (exchange->call && exchange->at_client.handle.position == 0)
        timer_set(&exchange->port->replica->clock, &exchange->at_client,
                  after_latency(sim_of(exchange)));
}

static void break_connection(struct exchange *exchange)
{
    exchange->breakage = (struct error){ERROR_TRANSIENT, "the connection broke"};
    exchange->complete = true;
    send_back(exchange);
}

static void add_event(struct exchange *exchange, const char *type, const char *json)
{
    buffer_printf(&exchange->out, "{\"type\":\"%s\",\"object\":%s}\n", type, json);
}

static void serve_watch(struct exchange *exchange)
{
    struct world *world = &sim_of(exchange)->world;

    if (exchange->lossy_until > world->clock.now) {
        timer_set(&world->clock, &exchange->at_server, exchange->lossy_until);
        return;
    }
    if (exchange->lossy_until != 0) {
        add_event(exchange, "ERROR", "{\"code\":410,\"message\":\"too old\"}");
        exchange->complete = true;
        send_back(exchange);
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
        buffer_printf(
            &exchange->out,
            "{\"type\":\"BOOKMARK\",\"object\":{\"metadata\":{\"resourceVersion\":\"%" PRIu64
            "\"}}}",
            world->version);
    exchange->cursor = MAX(exchange->cursor, world->version);
    if (exchange->complete || exchange->out.length > 0)
        send_back(exchange);
    timer_set(&world->clock, &exchange->at_server, exchange->complete ? NEVER : exchange->ends);
}

static void begin_watch(struct exchange *exchange)
{
    struct world *world = &sim_of(exchange)->world;

    exchange->status = 200;
    exchange->cursor = query_number(&exchange->query, "resourceVersion=");
    exchange->ends =
        world->clock.now + (millis)query_number(&exchange->query, "timeoutSeconds=") * SECOND;
    exchange->lossy_until = exchange->cursor < world->compacted ? world->clock.now : 0;
    serve_watch(exchange);
}

static void answer_wrongly(struct exchange *exchange)
{
    static const int statuses[] = {401, 403, 429, 500, 502, 503};
    struct world *world = &sim_of(exchange)->world;

    exchange->status = server_fail(&exchange->out, statuses[roll(world, COUNT_OF(statuses))], "no");
    if (exchange->status == 429 || exchange->status == 502)
        exchange->content_type = "text/html";
}

/* With this mutation, reading a Namespace tells the controller only what it believed already. */
static bool answer_from_belief(struct exchange *exchange)
{
    const struct controller *controller = exchange->port->replica->controller;
    const struct query *query = &exchange->query;

    if (mutation != MUTATE_CONFIRMATION || !exchange->call || query->is_collection ||
        !span_starts_with(query->path, "/api/v1/namespaces/n") || query->resource != R_NAMESPACES ||
        query->body.length > 0)
        return false;

    const struct namespace_record *record =
        ledger_find(&controller->state.ledger, span_of(names_of(query->first).name));

    buffer_printf(&exchange->out, "{\"metadata\":{\"resourceVersion\":\"%" PRIu64 "\"}}",
                  record ? record->resource_version : 0);
    exchange->status = 200;
    return true;
}

static void answer(struct exchange *exchange)
{
    struct sim *sim = sim_of(exchange);
    struct world *world = &sim->world;
    uint64_t before = world->version;
    bool is_write = exchange->body.length > 0;

    if (answer_from_belief(exchange))
        return;
    exchange->status = server_answer(sim, &exchange->query, &exchange->out);
    if (is_write && chance(world, sim->faults.replay)) {
        buffer_clear(&exchange->out);
        exchange->status = server_answer(sim, &exchange->query, &exchange->out);
    }
    if (exchange->query.is_collection && chance(world, sim->faults.cut_list))
        exchange->out.length = roll(world, (unsigned)exchange->out.length);
    if (chance(world, sim->faults.lost_reply)) {
        exchange->out.length /= 2;
        break_connection(exchange);
    }
    if (world->version != before && exchange->call && chance(world, sim->faults.crash_after_write))
        replica_kill(exchange->port->replica, roll(world, 3000));
}

static void arrive(struct exchange *exchange)
{
    struct sim *sim = sim_of(exchange);
    millis now = sim->world.clock.now;

    exchange->arrived = true;
    exchange->frozen = now < sim->faults.frozen_until;
    if (exchange->frozen)
        return;
    exchange->complete = true;
    if (now < sim->faults.down_until || exchange->breakage.kind != ERROR_NONE)
        break_connection(exchange);
    else if (now < sim->faults.denying_until)
        exchange->status = server_fail(&exchange->out, 403, "not yet");
    else if (chance(&sim->world, sim->faults.error))
        answer_wrongly(exchange);
    else if (exchange->query.is_watch)
        begin_watch(exchange);
    else
        answer(exchange);
    if (exchange->query.resource != R_LEASES || exchange->status != 200)
        trace(&sim->world, "%s: %s %s: %d", exchange->port->replica->identity,
              exchange->query.method, buffer_text(&exchange->path), exchange->status);
    send_back(exchange);
}

static bool is_watching(const struct exchange *exchange)
{
    return exchange->call && exchange->arrived && !exchange->complete && !exchange->frozen;
}

static void at_server(struct timer *timer)
{
    struct exchange *exchange = OWNER_OF(timer, struct exchange, at_server);

    if (!exchange->arrived)
        arrive(exchange);
    else if (is_watching(exchange))
        serve_watch(exchange);
    if (!exchange->call)
        exchange_free(exchange);
}

static void port_send(struct transport *transport, struct call *call, const struct request *request)
{
    struct port *port = OWNER_OF(transport, struct port, transport);
    struct exchange *exchange = must_alloc(sizeof *exchange);
    struct sim *sim = port->replica->sim;

    exchange->port = port;
    exchange->call = call;
    exchange->idle_timeout = request->idle_timeout;
    exchange->content_type = JSON_TYPE;
    exchange->at_server.fire = at_server;
    exchange->at_client.fire = at_client;
    exchange->deadline.fire = on_deadline;
    call->exchange = exchange;
    buffer_add_text(&exchange->path, request->path);
    buffer_add(&exchange->body, request->body);
    exchange->query =
        query_of(request->method, buffer_span(&exchange->path), buffer_span(&exchange->body));
    list_append(&sim->exchanges, &exchange->link);
    timer_set(&sim->world.clock, &exchange->at_server, after_latency(sim));
    timer_set(&port->replica->clock, &exchange->deadline,
              port->replica->clock.now + request->idle_timeout);

    if (request->body.length > 0 && exchange->query.resource != R_LEASES) {
        sim->writes += exchange->query.first != SLOT_CLUSTER;
        if (!query_is_withdrawal(&exchange->query))
            oracle_check_send(sim, port->replica);
    }
}

static void port_cancel(struct transport *transport UNUSED, struct call *call)
{
    if (call->exchange)
        detach(call->exchange);
}

static void port_drop_writes(struct transport *transport)
{
    struct port *port = OWNER_OF(transport, struct port, transport);

    LIST_EACH (link, port->replica->sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (exchange->port == port && exchange->call && exchange->body.length > 0) {
            exchange->breakage = (struct error){ERROR_STALE, "broken off"};
            timer_set(&port->replica->clock, &exchange->deadline, INT64_MIN);
        }
    }
}

void port_init(struct port *port, struct replica *replica)
{
    *port = (struct port){{port_send, port_cancel, port_drop_writes}, replica};
}

void network_announce(struct sim *sim)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (is_watching(exchange))
            timer_set(&sim->world.clock, &exchange->at_server, sim->world.clock.now);
    }
}

void network_reset(struct sim *sim)
{
    LIST_EACH (link, sim->exchanges)
        break_connection(OWNER_OF(link, struct exchange, link));
}

void network_freeze(struct sim *sim, enum resource resource)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        exchange->frozen |= is_watching(exchange) && exchange->query.resource == resource;
    }
}

void network_drop_events(struct sim *sim, enum resource resource, millis duration)
{
    LIST_EACH (link, sim->exchanges) {
        struct exchange *exchange = OWNER_OF(link, struct exchange, link);

        if (is_watching(exchange) && exchange->query.resource == resource)
            exchange->lossy_until = sim->world.clock.now + duration;
    }
    network_announce(sim);
}

void network_free(struct sim *sim)
{
    for (struct link *link = sim->exchanges.first, *next; link; link = next) {
        next = link->next;
        exchange_free(OWNER_OF(link, struct exchange, link));
    }
}

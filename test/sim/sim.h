/* The real controller against a simulated server and clock. One seed decides everything.
 *
 *     world.c    the cluster's state        server.c   what the API server answers
 *     network.c  delays, losses and watches replica.c  the controller's processes
 *     chaos.c    users and faults           oracle.c, recount.c  the promises */
#pragma once

#include "base/list.h"
#include "controller/controller.h"
#include "world.h"

enum { REPLICAS = 2 };

#define RELEASE_DELAY (5 * SECOND)
#define LATENCY_LIMIT (SECOND / 2) /* each way */

/* A part of the controller to break on purpose, to show that the simulation notices. */
enum mutation { MUTATE_NOTHING, MUTATE_OWNERSHIP, MUTATE_SWEEP, MUTATE_CONFIRMATION };
extern enum mutation mutation;

struct port {
    struct transport transport;
    struct replica *replica;
};

struct replica {
    struct sim *sim;
    struct controller *controller; /* NULL while it is down */
    struct clock clock;
    struct port port, lease_port;
    struct client client, lease_client;
    struct controller_options options;
    char identity[24];
    millis paused_until;
    struct timer restart, end; /* on the world's clock */
};

/* Chances are in a hundred, for each request. */
struct faults {
    unsigned error, lost_reply, replay, cut_list, stale_list, crash_after_write;
    millis latency;
    millis down_until, denying_until, frozen_until;
};

struct sim {
    struct world world;
    struct replica replicas[REPLICAS];
    int replica_count;
    bool elects;
    millis status_interval;
    struct holdfast_selector *spot;
    struct faults faults;
    struct list exchanges;
    unsigned lives; /* of replicas */

    /* The oracle's. */
    uint64_t versions[SLOT_COUNT];
    millis edited[SLOT_COUNT];
    bool lease_was_tampered;
    unsigned writes;         /* apart from the Lease and the heartbeat */
    struct buffer violation; /* the first */
};

void sim_init(struct sim *sim, uint64_t seed, bool verbose);

/* Moves time on, through everything that falls due. Stops early at a violation. */
void sim_run(struct sim *sim, millis duration);

void sim_free(struct sim *sim);

/* replica.c */
void replica_init(struct replica *replica, struct sim *sim);
void replica_start(struct replica *replica);
void replica_kill(struct replica *replica, millis down_for);
void replica_terminate(struct replica *replica);

/* network.c */
void port_init(struct port *port, struct replica *replica);
void network_announce(struct sim *sim); /* the world has changed */
void network_reset(struct sim *sim);    /* every connection breaks */

/* Watches of the resource stay open and bring nothing more, as on a half-open connection. */
void network_freeze(struct sim *sim, enum resource resource);

/* Watches of the resource lose their events for a while, and then expire. */
void network_drop_events(struct sim *sim, enum resource resource, millis duration);

void network_free(struct sim *sim);

/* server.c */
struct query {
    const char *method;
    enum resource resource;
    int first, end; /* the slots that the path covers */
    bool is_collection, is_watch;
    struct span path, body;
};

struct query query_of(const char *method, struct span path, struct span body);
uint64_t query_number(const struct query *query, const char *prefix);
bool query_is_withdrawal(const struct query *query);

/* Answers anything but a watch. Returns the HTTP status. */
int server_answer(struct sim *sim, const struct query *query, struct buffer *out);
int server_fail(struct buffer *out, int status, const char *message);

/* chaos.c */
void chaos_populate(struct sim *sim);
void chaos_run(struct sim *sim, millis duration);

/* oracle.c */
void violate(struct sim *sim, const char *format, ...) PRINTF(2);
void oracle_track(struct sim *sim); /* the world has changed */
void oracle_check_send(struct sim *sim, const struct replica *replica);
void oracle_check_patch(struct sim *sim, int slot, const struct object *after);

/* The identity that the stored Lease names, or "". */
struct span lease_holder(const struct sim *sim);

/* NULL while the pod is pending, or its node does not exist. */
const struct object *node_of(const struct sim *sim, int slot);

enum desire { UNWANTED, WANTED, AS_IT_IS };
enum desire desire_for(const struct sim *sim, int slot);

/* recount.c: what is still wrong, or NULL if the cluster is as it should be. */
const char *oracle_find_difference(struct sim *sim);

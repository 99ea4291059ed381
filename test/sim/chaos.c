/* What users do to the cluster, and what goes wrong meanwhile. */
#include <string.h>

#include "sim.h"

static int any_pod(struct world *world)
{
    return SLOT_PODS + (int)roll(world, NAMESPACES * PODS_EACH);
}

static int any_node(struct world *world)
{
    return SLOT_NODES + (int)roll(world, NODES);
}

static void edit_node(struct sim *sim)
{
    struct world *world = &sim->world;
    int slot = any_node(world);
    struct object node = world->objects[slot];

    node.is_small = chance(world, 50);
    node.is_spot = chance(world, 30);
    node.cpu = (int)roll(world, 40);
    world_store(world, slot, node.version != 0 && chance(world, 20) ? NULL : &node);
}

static void create_pod(struct world *world, int slot)
{
    struct object pod = {.cpu = 1 + (int)roll(world, 9)};

    pod.is_build = chance(world, 60);
    pod.ignored = chance(world, 10);
    pod.daemon = chance(world, 10);
    pod.node = chance(world, 70) ? any_node(world) : 0;
    for (int key = 0; key < POD_KEYS; key++) {
        if (chance(world, 8))
            pod.keys[key] = (struct annotation){pod_keys[key].held, .is_owners = true};
    }
    if (world->objects[slot].version != 0)
        world_store(world, slot, NULL);
    if (world->objects[namespace_of(slot)].version != 0)
        world_store(world, slot, &pod);
}

static void set_wish(struct world *world, int slot, enum wish wish)
{
    struct object namespace = world->objects[slot];

    namespace.wish = wish;
    world_store(world, slot, &namespace);
}

static void edit_namespace(struct sim *sim)
{
    int slot = (int)roll(&sim->world, NAMESPACES);

    set_wish(&sim->world, slot,
             (enum wish)roll(&sim->world, chance(&sim->world, 50) ? 2 : WISH_COUNT));
}

static void relabel_namespace(struct sim *sim)
{
    int slot = (int)roll(&sim->world, NAMESPACES);
    struct object namespace = sim->world.objects[slot];

    namespace.is_excluded = !namespace.is_excluded && chance(&sim->world, 60);
    world_store(&sim->world, slot, &namespace);
}

static void delete_namespace(struct sim *sim)
{
    struct world *world = &sim->world;
    int namespace = (int)roll(world, NAMESPACES);

    for (int slot = SLOT_CLUSTER - 1; slot >= 0; slot--) {
        if (world->objects[slot].version != 0 &&
            (slot < SLOT_PODS ? slot : namespace_of(slot)) == namespace)
            world_store(world, slot, NULL);
    }
}

static void replace_pod(struct sim *sim)
{
    create_pod(&sim->world, any_pod(&sim->world));
}

/* An owner who writes holdfast's very value while the marker is there cannot be told from holdfast,
 * so owners here do not. One who removes the marker makes every value their own. */
static void edit_value(struct world *world, struct object *pod)
{
    static const char *const values[POD_KEYS][4] = {{NULL, "false", "9h", "true"},
                                                    {NULL, "true", "on-completion", "false"}};
    unsigned key = chance(world, 70) ? DO_NOT_DISRUPT : SAFE_TO_EVICT;

    if (chance(world, 30))
        pod->marker = NULL;
    if (pod->marker || chance(world, 70))
        pod->keys[key].value = values[key][roll(world, pod->marker ? 3 : 4)];
    for (unsigned each = 0; each < POD_KEYS; each++) {
        if (each == key || !pod->marker)
            pod->keys[each].is_owners = pod->keys[each].value;
    }
}

static void edit_pod(struct sim *sim)
{
    struct world *world = &sim->world;
    int slot = any_pod(world);
    struct object pod = world->objects[slot];
    unsigned kind = roll(world, 8);

    if (pod.version == 0)
        return;
    pod.is_build ^= kind == 0;
    pod.ignored ^= kind == 1;
    pod.cpu += kind == 2;
    if (pod.node == 0 && chance(world, 50))
        pod.node = any_node(world);
    if (kind == 3 && pod.started == 0)
        pod.started = world->clock.wall / SECOND * SECOND - roll(world, 40) * SECOND;
    if (kind > 4)
        edit_value(world, &pod);
    world_store(world, slot, kind == 4 ? NULL : &pod);
}

/* Owners act just as the controller does: right after a change of policy, or when releases fall
 * due. */
static void race_the_controller(struct sim *sim)
{
    edit_namespace(sim);
    sim_run(sim, chance(&sim->world, 50) ? RELEASE_DELAY : 0);
    for (int i = 0; i < 6; i++) {
        sim_run(sim, roll(&sim->world, (unsigned)sim->faults.latency));
        edit_pod(sim);
    }
}

/* Changes nothing but the answer, so that a consumer has no way to tell. */
static void forge_a_yes(struct sim *sim)
{
    static const char no[] = "\"safe-to-disrupt\":\"false\"";
    int slot = SLOT_STATUSES + (int)roll(&sim->world, NAMESPACES);
    struct object status = sim->world.objects[slot];
    const char *found = status.body ? strstr(status.body, no) : NULL;
    SCOPED(buffer_free) struct buffer body = {0};

    if (!found)
        return;
    buffer_printf(&body, "%.*s\"safe-to-disrupt\":\"true\"%s", (int)(found - status.body),
                  status.body, found + strlen(no));
    status.body = keep_text(&sim->world, buffer_span(&body));
    world_store(&sim->world, slot, &status);
}

static void tamper(struct sim *sim)
{
    struct world *world = &sim->world;
    int slot = SLOT_STATUSES + (int)roll(world, SLOT_NODES - SLOT_STATUSES);
    struct object object = world->objects[slot];

    object.body = "{\"safe-to-disrupt\":\"true\"}";
    sim->lease_was_tampered |= slot == SLOT_LEASE;
    if (object.version != 0)
        world_store(world, slot, slot != SLOT_LEASE && chance(world, 50) ? &object : NULL);
}

static struct replica *any_replica(struct sim *sim)
{
    return &sim->replicas[roll(&sim->world, (unsigned)sim->replica_count)];
}

static void hit_replica(struct sim *sim)
{
    struct replica *replica = any_replica(sim);
    unsigned kind = roll(&sim->world, 3);

    if (kind == 0) {
        replica_kill(replica, roll(&sim->world, 8000));
    } else if (kind == 1) {
        replica_terminate(replica);
    } else if (replica->controller) {
        trace(&sim->world, "%s is paused", replica->identity);
        replica->paused_until = sim->world.clock.now + roll(&sim->world, 25000);
    }
}

static void hit_watch(struct sim *sim)
{
    enum resource resource = (enum resource)roll(&sim->world, R_LEASES);

    trace(&sim->world, "the watch of resource %d fails", resource);
    if (chance(&sim->world, 40))
        network_freeze(sim, resource);
    else
        network_drop_events(sim, resource, 1 + roll(&sim->world, 10000));
}

static void blind_replica(struct sim *sim)
{
    struct replica *replica = any_replica(sim);
    enum resource resource = (enum resource)roll(&sim->world, R_LEASES);

    trace(&sim->world, "%s cannot watch resource %d", replica->identity, resource);
    network_break_watch(replica, resource, roll(&sim->world, 30000));
}

static void install_webhook(struct sim *sim)
{
    struct world *world = &sim->world;
    struct webhook *webhook = &sim->faults.webhook;

    webhook->kind = (enum webhook_kind)roll(world, WEBHOOK_KINDS);
    webhook->resource = chance(world, 40) ? R_PODS : R_CONFIGMAPS;
    webhook->namespace = EVERYWHERE + (int)roll(world, NAMESPACES - EVERYWHERE);
    webhook->sees_deletions = chance(world, 30);
    webhook->until = world->clock.now + roll(world, 40000);
    trace(world, "a webhook of kind %d sees resource %d in namespace %d", webhook->kind,
          webhook->resource, webhook->namespace);
}

static void throttle(struct sim *sim)
{
    trace(&sim->world, "the server throttles writes");
    sim->faults.throttling_until = sim->world.clock.now + roll(&sim->world, 8000);
}

/* The watch delivers a slip, and freezes before its undoing. */
static void hide_an_undo(struct sim *sim)
{
    struct world *world = &sim->world;
    int slot = (int)roll(world, NAMESPACES);
    enum wish wish = world->objects[slot].wish;

    set_wish(world, slot, WISH_NONE);
    sim_run(sim, 2 * sim->faults.latency);
    network_freeze(sim, R_NAMESPACES);
    set_wish(world, slot, wish);
}

/* The same for the label of a node. */
static void hide_a_relabelling(struct sim *sim)
{
    struct world *world = &sim->world;
    int slot = any_node(world);
    struct object node = world->objects[slot];

    if (node.version == 0)
        return;
    node.is_small = false;
    world_store(world, slot, &node);
    sim_run(sim, 2 * sim->faults.latency);
    network_freeze(sim, R_NODES);
    node.is_small = true;
    world_store(world, slot, &node);
}

static void hit_server(struct sim *sim)
{
    struct world *world = &sim->world;
    millis until = world->clock.now + roll(world, 12000);
    unsigned kind = roll(world, 4);

    trace(world, "the server fails in way %u", kind);
    if (kind == 0) {
        sim->faults.frozen_until = until;
        for (enum resource resource = 0; resource < R_LEASES; resource++)
            network_freeze(sim, resource);
        return;
    }
    world->compacted = world->version;
    if (kind == 1)
        return;
    network_reset(sim);
    sim->faults.down_until = until;
    sim->faults.denying_until = until + roll(world, 1500);
}

static void restore_backup(struct sim *sim)
{
    struct world *world = &sim->world;
    const struct change *history = world->history.items;

    if (world->stride == 1)
        return;
    trace(world, "etcd is restored");
    sim->lease_was_tampered = true;
    network_reset(sim);
    sim->faults.down_until = world->clock.now + 2 * SECOND;
    world_restore(world, history[roll(world, (unsigned)world->history.count)].version);
}

/* A namespace's pods finish, so that its status says yes. Then new ones start, mostly just after
 * something has gone wrong. */
static void tempt_a_false_yes(struct sim *sim)
{
    static void (*const troubles[])(struct sim *) = {install_webhook, install_webhook, throttle,
                                                     blind_replica, hit_replica};
    struct world *world = &sim->world;
    int namespace = (int)roll(world, NAMESPACES), first = SLOT_PODS + namespace * PODS_EACH;

    for (int slot = first; slot < first + PODS_EACH; slot++) {
        if (world->objects[slot].version != 0)
            world_store(world, slot, NULL);
    }
    set_wish(world, namespace, chance(world, 30) ? WISH_WINDOWS : WISH_ALL);
    sim_run(sim, sim->status_interval + roll(world, 1000));
    if (chance(world, 60))
        troubles[roll(world, COUNT_OF(troubles))](sim);
    for (int slot = first; slot < first + PODS_EACH; slot++) {
        sim_run(sim, roll(world, 400));
        create_pod(world, slot);
    }
}

static const struct {
    unsigned weight;
    void (*happen)(struct sim *sim);
} events[] = {
    {20, edit_pod},          {6, edit_node},
    {2, hide_a_relabelling}, {15, replace_pod},
    {15, edit_namespace},    {10, race_the_controller},
    {2, delete_namespace},   {4, tamper},
    {8, hit_replica},        {8, hit_watch},
    {4, hide_an_undo},       {5, hit_server},
    {1, restore_backup},     {3, relabel_namespace},
    {16, tempt_a_false_yes}, {3, forge_a_yes},
    {2, blind_replica},      {3, install_webhook},
    {1, throttle},
};

static void happen(struct sim *sim)
{
    unsigned total = 0;
    size_t i = 0;

    for (size_t each = 0; each < COUNT_OF(events); each++)
        total += events[each].weight;
    for (unsigned point = roll(&sim->world, total); point >= events[i].weight; i++)
        point -= events[i].weight;
    events[i].happen(sim);
}

void chaos_populate(struct sim *sim)
{
    for (int slot = 0; slot < NAMESPACES; slot++)
        set_wish(&sim->world, slot, WISH_ALL);
    for (int i = 0; i < 2 * NODES; i++)
        edit_node(sim);
    for (int i = 0; i < 2 * NAMESPACES * PODS_EACH; i++)
        replace_pod(sim);
}

/* Each seed has its own mix, so that some runs are quiet enough for slow faults to play out. */
void chaos_run(struct sim *sim, millis duration)
{
    struct world *world = &sim->world;
    struct faults *faults = &sim->faults;
    unsigned *chances[] = {&faults->error,    &faults->lost_reply, &faults->replay,
                           &faults->cut_list, &faults->stale_list, &faults->crash_after_write};
    unsigned pause = 500 + roll(world, 4000);

    faults->latency = chance(world, 50) ? 10 : LATENCY_LIMIT;
    for (size_t i = 0; i < COUNT_OF(chances); i++)
        *chances[i] =
            chance(world, 40) ? roll(world, chances[i] == &faults->stale_list ? 70 : 15) : 0;

    for (millis end = world->clock.now + duration;
         world->clock.now < end && sim->violation.length == 0;) {
        happen(sim);
        sim_run(sim, roll(world, pause));
    }
    for (size_t i = 0; i < COUNT_OF(chances); i++)
        *chances[i] = 0;
}

/* The first promise, judged at each write from the true state by rules written apart from the
 * controller's. */
#include <stdarg.h>
#include <stdio.h>

#include "sim.h"

/* Nothing ties a patch of a pod to the state of its Namespace, so an undo can slip in after the
 * read that confirmed a release. This is the longest that can take: the read's 5 s, the second that
 * it vouches for, and the patch's way to the server. */
#define CONFIRMATION_GAP (6 * SECOND + LATENCY_LIMIT)

void violate(struct sim *sim, const char *format, ...)
{
    char text[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (sim->violation.length == 0)
        buffer_add_text(&sim->violation, text);
}

const struct object *node_of(const struct sim *sim, int slot)
{
    const struct object *node = &sim->world.objects[sim->world.objects[slot].node];

    return sim->world.objects[slot].node != 0 && node->version != 0 ? node : NULL;
}

enum desire desire_for(const struct sim *sim, int slot)
{
    const struct object *pod = &sim->world.objects[slot];
    millis wall = sim->world.clock.wall;

    if (pod->version == 0 || pod->daemon || pod->ignored)
        return UNWANTED;
    switch (sim->world.objects[namespace_of(slot)].wish) {
    case WISH_NONE:
        return UNWANTED;
    case WISH_BUILDS:
        return pod->is_build ? WANTED : UNWANTED;
    case WISH_SMALL_NODES:
        return !node_of(sim, slot) || node_of(sim, slot)->is_small ? WANTED : UNWANTED;
    case WISH_DURATION:
        return pod->started == 0 || wall < pod->started + POLICY_DURATION ? WANTED : UNWANTED;
    case WISH_UNTIL:
        return wall < POLICY_UNTIL ? WANTED : UNWANTED;
    case WISH_MALFORMED:
        return AS_IT_IS;
    default:
        return WANTED;
    }
}

void oracle_track(struct sim *sim)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (sim->versions[slot] != sim->world.objects[slot].version)
            sim->edited[slot] = sim->world.clock.now;
        sim->versions[slot] = sim->world.objects[slot].version;
    }
}

struct span lease_holder(const struct sim *sim)
{
    struct span rest = span_of(sim->world.objects[SLOT_LEASE].body), holder = SPAN("");

    if (span_take_prefix(&rest, "{\"holderIdentity\":\""))
        span_take_piece(&rest, '"', &holder);
    return holder;
}

void oracle_check_send(struct sim *sim, const struct replica *replica)
{
    if (sim->elects && !sim->lease_was_tampered && !span_is(lease_holder(sim), replica->identity))
        violate(sim, "%s wrote without holding the Lease", replica->identity);
}

/* A Node is read before the Namespace is, so its gap is longer by that read. */
static bool was_just_undone(const struct sim *sim, int slot)
{
    millis now = sim->world.clock.now;
    int node = sim->world.objects[slot].node;

    return now - sim->edited[namespace_of(slot)] <= CONFIRMATION_GAP ||
           (node != 0 && sim->world.objects[namespace_of(slot)].wish == WISH_SMALL_NODES &&
            now - sim->edited[node] <= CONFIRMATION_GAP + 5 * SECOND);
}

void oracle_check_patch(struct sim *sim, int slot, const struct object *after)
{
    const struct object *before = &sim->world.objects[slot];
    struct names names = names_of(slot);

    if (before->value_is_owners &&
        (after->value != before->value || (after->marker && !before->marker)))
        violate(sim, "touched an owner's value on %s/%s", names.namespace, names.name);
    if (before->ignored != after->ignored)
        violate(sim, "touched an owner's opt-out on %s/%s", names.namespace, names.name);
    if (before->value && !after->value && desire_for(sim, slot) != UNWANTED &&
        !was_just_undone(sim, slot))
        violate(sim, "released a wanted hold on %s/%s", names.namespace, names.name);
}

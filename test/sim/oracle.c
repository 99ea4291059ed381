/* The two promises, judged from the true state by rules written apart from the controller's. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "controller/state.h"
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

enum desire { UNWANTED, WANTED, AS_IT_IS };

static enum desire desire_for(const struct sim *sim, int slot)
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
    for (int slot = 0; slot < NAMESPACES; slot++) {
        if (sim->namespace_versions[slot] != sim->world.objects[slot].version)
            sim->edited[slot] = sim->world.clock.now;
        sim->namespace_versions[slot] = sim->world.objects[slot].version;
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
        sim->world.clock.now - sim->edited[namespace_of(slot)] > CONFIRMATION_GAP)
        violate(sim, "released a wanted hold on %s/%s", names.namespace, names.name);
}

static bool is_pod_settled(const struct sim *sim, int slot)
{
    const struct object *pod = &sim->world.objects[slot];
    enum desire desire = desire_for(sim, slot);

    if (pod->value_is_owners)
        return !pod->marker;
    return !pod->value == !pod->marker &&
           (desire == AS_IT_IS || (desire == WANTED) == (pod->value != NULL));
}

struct recount {
    int pods, cpu, protected;
};

static struct recount recount(const struct sim *sim, int first, int end)
{
    struct recount sums = {0};

    for (int slot = first; slot < end; slot++) {
        const struct object *pod = &sim->world.objects[slot];

        sums.pods += pod->version != 0;
        sums.cpu += pod->cpu;
        sums.protected += pod->value && strcmp(pod->value, "false") != 0;
    }
    return sums;
}

static bool says(const struct object *configmap, const char *key, const char *value)
{
    SCOPED(buffer_free) struct buffer member = {0};

    buffer_printf(&member, "\"%s\":\"%s\"", key, value);
    return span_contains(span_of(configmap->body), buffer_text(&member));
}

static bool says_number(const struct object *configmap, const char *key, int number)
{
    char text[16];

    snprintf(text, sizeof text, "%d", number);
    return says(configmap, key, text);
}

static bool shows(const struct object *configmap, struct recount sums)
{
    return says_number(configmap, "pods", sums.pods) &&
           says_number(configmap, "requests.cpu", sums.cpu) &&
           says_number(configmap, "protected.pods", sums.protected);
}

static bool is_status_right(const struct sim *sim, int namespace, struct recount sums)
{
    const struct object *status = &sim->world.objects[SLOT_STATUSES + namespace];
    enum wish wish = sim->world.objects[namespace].wish;
    bool invalid = wish == WISH_MALFORMED || wish == WISH_MISNARROWED;
    bool expired = wish == WISH_UNTIL && sim->world.clock.wall >= POLICY_UNTIL;

    return shows(status, sums) &&
           says(status, "safe-to-disrupt", invalid || sums.protected > 0 ? "false" : "true") &&
           says(status, "policy",
                invalid             ? "Invalid"
                : expired           ? "Expired"
                : wish == WISH_NONE ? "Off"
                                    : "Holding") &&
           span_contains(span_of(status->body), "\\\"failed\\\": {\\\"pods\\\": 0,") &&
           span_contains(span_of(status->body), "\\\"releasing\\\": {\\\"pods\\\": 0}");
}

static bool is_ledger_right(const struct controller *controller, const struct object *namespace,
                            int slot, struct recount sums)
{
    const struct account *account = ledger_find(&controller->ledger, span_of(names_of(slot).name));

    if (!account || namespace->version == 0)
        return !account && namespace->version == 0;
    return account->version == namespace->version &&
           account->tally.counts[COUNT_PODS] == sums.pods &&
           account->tally.counts[COUNT_PROTECTED] == sums.protected &&
           parts_total(&tally_row(&account->tally, SPAN("cpu"))->parts) == sums.cpu * 1000;
}

static bool is_heartbeat_fresh(const struct sim *sim)
{
    const char *body = sim->world.objects[SLOT_CLUSTER].body;
    const char *found = body ? strstr(body, "\"heartbeat\":\"") : NULL;
    millis beat;

    return found && time_parse((struct span){found + strlen("\"heartbeat\":\""), 20}, &beat) &&
           sim->world.clock.wall - beat < MINUTE + 5 * SECOND;
}

const char *oracle_find_difference(struct sim *sim)
{
    for (int namespace = 0; namespace < NAMESPACES; namespace ++) {
        const struct object *object = &sim->world.objects[namespace];
        int first = SLOT_PODS + namespace * PODS_EACH;
        struct recount sums = recount(sim, first, first + PODS_EACH);

        for (int i = 0; i < sim->replica_count; i++) {
            const struct controller *controller = sim->replicas[i].controller;

            if (controller && !is_ledger_right(controller, object, namespace, sums))
                return "a ledger differs from a recount";
        }
        for (int slot = first; slot < first + PODS_EACH; slot++) {
            if (!is_pod_settled(sim, slot))
                return "a pod is not as its policy asks";
        }
        if (object->version != 0 && !is_status_right(sim, namespace, sums))
            return "a status differs from a recount";
    }
    if (!shows(&sim->world.objects[SLOT_CLUSTER], recount(sim, SLOT_PODS, SLOT_STATUSES)))
        return "the cluster's status differs from a recount";
    return is_heartbeat_fresh(sim) ? NULL : "the heartbeat is stale";
}

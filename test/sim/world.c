#include "world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "policy/policy.h"
#include "reports/configmap.h"
#include "wire/writer.h"

const struct pod_key_text pod_keys[POD_KEYS] = {
    {"karpenter.sh/do-not-disrupt", "true"},
    {"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
};

unsigned roll(struct world *world, unsigned bound)
{
    world->random = world->random * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(world->random >> 33) % bound;
}

bool chance(struct world *world, unsigned percent)
{
    return roll(world, 100) < percent;
}

void trace(const struct world *world, const char *format, ...)
{
    va_list arguments;

    if (!world->verbose)
        return;
    printf("%8.3f ", (double)world->clock.now / SECOND);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

const char *keep_text(struct world *world, struct span text)
{
    return arena_copy(&world->arena, text).data;
}

enum resource resource_of(int slot)
{
    if (slot >= SLOT_NODES)
        return R_NODES;
    return slot < SLOT_PODS       ? R_NAMESPACES
           : slot < SLOT_STATUSES ? R_PODS
           : slot < SLOT_LEASE    ? R_CONFIGMAPS
                                  : R_LEASES;
}

int namespace_of(int slot)
{
    return slot < SLOT_STATUSES ? (slot - SLOT_PODS) / PODS_EACH : slot - SLOT_STATUSES;
}

struct names names_of(int slot)
{
    struct names names = {SYSTEM_NAMESPACE, ""};

    if (slot < SLOT_PODS)
        return (struct names){.name = {'n', (char)('0' + slot)}};
    if (slot >= SLOT_NODES)
        return (struct names){.name = {'m', (char)('0' + slot - SLOT_NODES)}};
    if (slot < SLOT_CLUSTER)
        snprintf(names.namespace, sizeof names.namespace, "n%d", namespace_of(slot));
    if (slot < SLOT_STATUSES)
        snprintf(names.name, sizeof names.name, "p%d", (slot - SLOT_PODS) % PODS_EACH);
    else
        snprintf(names.name, sizeof names.name, "%s",
                 slot < SLOT_CLUSTER    ? STATUS_NAME
                 : slot == SLOT_CLUSTER ? CLUSTER_NAME
                                        : "holdfast");
    return names;
}

bool marker_lists(const struct object *pod, enum pod_key key)
{
    return pod->marker && strstr(pod->marker, pod_keys[key].name);
}

static void write_wish(struct writer *writer, enum wish wish)
{
    write_object(writer, "annotations");
    if (wish != WISH_NONE)
        write_text(writer, DO_NOT_DISRUPT_KEY,
                   wish == WISH_DURATION    ? duration_format(POLICY_DURATION).text
                   : wish == WISH_MALFORMED ? "ture"
                                            : "true");
    if (wish == WISH_BUILDS || wish == WISH_MISNARROWED)
        write_text(writer, PODS_KEY, wish == WISH_BUILDS ? "tier=build" : "tier: build");
    if (wish == WISH_SMALL_NODES)
        write_text(writer, NODES_KEY, "cores<=32");
    if (wish == WISH_WINDOWS)
        write_text(writer, WINDOW_KEY, WINDOWS);
    if (wish == WISH_UNTIL)
        write_text(writer, UNTIL_KEY, time_format(POLICY_UNTIL).text);
    write_object_end(writer);
}

static void write_pod_metadata(struct writer *writer, const struct object *pod)
{
    write_object(writer, "annotations");
    for (int key = 0; key < POD_KEYS; key++) {
        if (pod->keys[key].value)
            write_text(writer, pod_keys[key].name, pod->keys[key].value);
    }
    if (pod->marker)
        write_text(writer, MARKER_KEY, pod->marker);
    if (pod->ignored)
        write_text(writer, IGNORE_KEY, "true");
    write_object_end(writer);
    buffer_printf(
        writer->out,
        ",\"labels\":{\"tier\":\"%s\"},\"ownerReferences\":[{\"kind\":\"%s\",\"controller\":true}]",
        pod->is_build ? "build" : "web", pod->daemon ? "DaemonSet" : "Job");
}

static const char *render(struct world *world, int slot, const struct object *object,
                          uint64_t version)
{
    SCOPED(buffer_free) struct buffer out = {0};
    struct writer writer = {.out = &out, .has_member = true};
    enum resource resource = resource_of(slot);
    struct names names = names_of(slot);

    buffer_printf(&out,
                  "{\"metadata\":{\"name\":\"%s\",\"namespace\":\"%s\",\"uid\":\"%u\","
                  "\"resourceVersion\":\"%" PRIu64 "\"",
                  names.name, names.namespace, object->uid, version);
    if (resource == R_NAMESPACES) {
        write_wish(&writer, object->wish);
        buffer_printf(&out, ",\"labels\":{\"excluded\":\"%d\"}}}", object->is_excluded);
    } else if (resource == R_NODES) {
        buffer_printf(&out,
                      ",\"labels\":{\"cores\":\"%d\",\"spot\":\"%d\"}},\"status\":{\"allocatable\":"
                      "{\"cpu\":\"%d\"}}}",
                      object->is_small ? 8 : 64, object->is_spot, object->cpu);
    } else if (resource == R_PODS) {
        write_pod_metadata(&writer, object);
        buffer_printf(&out, "},\"spec\":{\"nodeName\":\"%s\",",
                      object->node != 0 ? names_of(object->node).name : "");
        if (object->needs_large_node)
            buffer_add_text(&out, "\"nodeSelector\":{\"cores\":\"64\"},");
        buffer_printf(&out, "\"containers\":[{\"resources\":{\"requests\":{\"cpu\":\"%d\"}}}]},",
                      object->cpu);
        buffer_printf(&out, "\"status\":{\"startTime\":\"%s\"}}",
                      object->started != 0 ? time_format(object->started).text : "");
    } else {
        buffer_printf(&out,
                      ",\"labels\":{\"" MANAGED_BY_KEY "\":\"" MANAGED_BY_VALUE "\"}},\"%s\":%s}",
                      resource == R_LEASES ? "spec" : "data", object->body);
    }
    return keep_text(world, buffer_span(&out));
}

const char *world_store(struct world *world, int slot, const struct object *object)
{
    struct change *change = array_push(&world->history, &world->arena, sizeof *change);
    struct object *stored = &world->objects[slot];

    *change =
        (struct change){slot, world->version += world->stride, .created = stored->version == 0};
    if (object) {
        *stored = *object;
        stored->uid = change->created ? ++world->uids : object->uid;
        stored->version = change->version;
    }
    change->json = render(world, slot, stored, change->version);
    if (!object)
        *stored = (struct object){0};
    change->object = *stored;
    trace(world, "%s %.330s", object ? "stored" : "deleted", change->json);
    world->on_change(world);
    return change->json;
}

const struct change *world_at(const struct world *world, int slot, uint64_t version)
{
    const struct change *history = world->history.items;

    for (size_t i = world->history.count; i-- > 0;) {
        if (history[i].slot == slot && history[i].version <= version)
            return history[i].object.version != 0 ? &history[i] : NULL;
    }
    return NULL;
}

/* Versions count on in single steps from here, so they stay behind those that were lost, as they do
 * after a real restore: a backup is many thousands of writes old. */
void world_restore(struct world *world, uint64_t version)
{
    const struct change *history = world->history.items;

    while (history[world->history.count - 1].version > version)
        world->history.count--;
    world->version = history[world->history.count - 1].version;
    world->compacted = MIN(world->compacted, world->version);
    world->stride = 1;
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        const struct change *change = world_at(world, slot, world->version);

        world->objects[slot] = change ? change->object : (struct object){0};
    }
    world->on_change(world);
}

#include "objects/pod_requests.h"

#include <stdlib.h>

#include "objects/condition.h"

/* Pairs a container with its status. An array of these is sorted and searched by name. */
struct slot {
    struct span name;
    size_t container;
    const struct array *requests; /* in its spec */
    const struct container_status *status;
};

static void add_status(struct decode_scratch *scratch, size_t container,
                       const struct requirements *resources, struct array allocated)
{
    if (resources->present)
        holdfast_pod_set_reported(scratch->pod, container);
    decode_scratch_add_list(scratch, container, HOLDFAST_SOURCE_ACTUAL, resources->requests);
    decode_scratch_add_list(scratch, container, HOLDFAST_SOURCE_ALLOCATED, allocated);
}

enum holdfast_role container_role(const struct container *container, bool init)
{
    if (!init)
        return HOLDFAST_ROLE_CONTAINER;
    return span_is(container->restart_policy, "Always") ? HOLDFAST_ROLE_SIDECAR
                                                        : HOLDFAST_ROLE_INIT;
}

static void add_containers(struct decode_scratch *scratch, struct array containers, bool init,
                           struct array *slots)
{
    ARRAY_EACH (const struct container, container, containers) {
        struct slot *slot = array_push(slots, &scratch->arena, sizeof *slot);

        slot->name = container->name;
        slot->requests = &container->resources.requests;
        slot->container = holdfast_pod_add_container(scratch->pod, container_role(container, init));
        decode_scratch_add_list(scratch, slot->container, HOLDFAST_SOURCE_SPEC,
                                container->resources.requests);
    }
}

/* The API server does not validate statuses, so a container can have two. The last one wins. */
static void match_statuses(struct array slots, struct array statuses)
{
    ARRAY_EACH (const struct container_status, status, statuses) {
        struct slot key = {.name = status->name};
        struct slot *slot = bsearch(&key, slots.items, slots.count, sizeof key, span_compare_items);

        if (slot)
            slot->status = status;
    }
}

static bool are_same_pairs(struct array a, struct array b)
{
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++) {
        struct pair left = ARRAY_AT(struct pair, a, i), right = ARRAY_AT(struct pair, b, i);

        if (!span_equal(left.key, right.key) || !span_equal(left.value, right.value))
            return false;
    }
    return true;
}

/* Unless a pod is being resized, its statuses repeat its spec. They then change no sum, and would
 * be two thirds of the quantities to parse and sort. */
static bool repeats_spec(const struct slot *slot)
{
    return are_same_pairs(slot->status->resources.requests, *slot->requests) &&
           are_same_pairs(slot->status->allocated, *slot->requests);
}

/* If the resize is `infeasible`, the statuses count and the spec does not. */
static void add_statuses(struct decode_scratch *scratch, const struct pod_body *body,
                         struct array slots, bool infeasible)
{
    if (slots.count == 0)
        return;
    array_sort(slots, sizeof(struct slot), span_compare_items);
    match_statuses(slots, body->statuses);
    match_statuses(slots, body->init_statuses);
    ARRAY_EACH (const struct slot, slot, slots) {
        if (slot->status && (infeasible || !repeats_spec(slot)))
            add_status(scratch, slot->container, &slot->status->resources, slot->status->allocated);
    }
}

static bool is_resize_infeasible(const struct pod_body *body)
{
    return span_is(condition_find(body->conditions, "PodResizePending")->reason, "Infeasible");
}

static const struct holdfast_requests *requests_of(struct decode_scratch *scratch,
                                                   const struct pod_body *body, unsigned minor,
                                                   bool limited)
{
    struct holdfast_pod *pod = decode_scratch_begin(scratch);
    struct array slots = {0};
    bool infeasible = is_resize_infeasible(body);

    scratch->limit.on = limited;
    add_containers(scratch, body->containers, false, &slots);
    add_containers(scratch, body->init_containers, true, &slots);
    add_statuses(scratch, body, slots, infeasible);
    decode_scratch_add_list(scratch, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_SPEC,
                            body->spec_resources.requests);
    decode_scratch_add_list(scratch, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_OVERHEAD, body->overhead);
    add_status(scratch, HOLDFAST_WHOLE_POD, &body->status_resources, body->allocated);
    if (infeasible)
        holdfast_pod_set_infeasible(pod);
    return holdfast_pod_compute(pod, minor);
}

const struct holdfast_requests *pod_whole_requests(struct decode_scratch *scratch,
                                                   const struct pod_body *body, unsigned minor)
{
    return requests_of(scratch, body, minor, false);
}

const struct holdfast_requests *pod_limited_requests(struct decode_scratch *scratch,
                                                     const struct pod_body *body, unsigned minor,
                                                     cut_set *cuts)
{
    const struct holdfast_requests *requests = requests_of(scratch, body, minor, true);

    if (scratch->limit.reached)
        *cuts |= CUT_RESOURCES;
    return requests;
}

#include "objects/pod.h"

#include <stdlib.h>

#include "base/quote.h"
#include "objects/condition.h"
#include "resources/labels.h"

const struct api_resource pod_resource = {"", "v1", "pods", .custom = false};

#define MIRROR_KEY "kubernetes.io/config.mirror"

struct container_status {
    struct span name;
    struct array allocated;
    struct requirements resources;
};

static const struct field requirements_fields[] = {
    FIELD_QUANTITIES("requests", 2, struct requirements, requests),
    {0},
};

static const struct field container_fields[] = {
    FIELD_TEXT("name", 1, struct container, name),
    FIELD_OPTIONAL("resources", 8, struct container, resources, requirements_fields),
    FIELD_TEXT("restartPolicy", 24, struct container, restart_policy),
    {0},
};

static const struct field spec_fields[] = {
    FIELD_LIST("containers", 2, struct pod_body, containers, struct container, container_fields),
    FIELD_TEXT("restartPolicy", 3, struct pod_body, restart_policy),
    FIELD_INTEGER("terminationGracePeriodSeconds", 4, struct pod_body, grace_period_seconds),
    FIELD_INTEGER("activeDeadlineSeconds", 5, struct pod_body, active_deadline_seconds),
    FIELD_MAP("nodeSelector", 7, struct pod_body, node_selector),
    FIELD_TEXT("nodeName", 10, struct pod_body, node),
    FIELD_OBJECT("affinity", 18, struct pod_body, affinity, affinity_fields),
    FIELD_LIST("initContainers", 20, struct pod_body, init_containers, struct container,
               container_fields),
    FIELD_LIST("tolerations", 22, struct pod_body, tolerations, struct toleration,
               toleration_fields),
    FIELD_INTEGER("priority", 25, struct pod_body, priority),
    FIELD_QUANTITIES("overhead", 32, struct pod_body, overhead),
    FIELD_OPTIONAL("resources", 40, struct pod_body, spec_resources, requirements_fields),
    {0},
};

static const struct field container_status_fields[] = {
    FIELD_TEXT("name", 1, struct container_status, name),
    FIELD_QUANTITIES("allocatedResources", 10, struct container_status, allocated),
    FIELD_OPTIONAL("resources", 11, struct container_status, resources, requirements_fields),
    {0},
};

static const struct field status_fields[] = {
    FIELD_TEXT("phase", 1, struct pod_body, phase),
    FIELD_LIST("conditions", 2, struct pod_body, conditions, struct condition, condition_fields),
    FIELD_TIME("startTime", 7, struct pod_body, started),
    FIELD_LIST("containerStatuses", 8, struct pod_body, statuses, struct container_status,
               container_status_fields),
    FIELD_LIST("initContainerStatuses", 10, struct pod_body, init_statuses, struct container_status,
               container_status_fields),
    FIELD_QUANTITIES("allocatedResources", 19, struct pod_body, allocated),
    FIELD_OPTIONAL("resources", 20, struct pod_body, status_resources, requirements_fields),
    {0},
};

const struct field pod_fields[] = {
    FIELD_OBJECT("metadata", 1, struct pod_body, meta, meta_fields),
    FIELD_GROUP("spec", 2, spec_fields),
    FIELD_GROUP("status", 3, status_fields),
    {0},
};

/* Pairs a container with its status. An array of these is sorted and searched by name. */
struct slot {
    struct span name;
    size_t container;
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

static void add_statuses(struct decode_scratch *scratch, const struct pod_body *body,
                         struct array slots)
{
    if (slots.count == 0)
        return;
    array_sort(slots, sizeof(struct slot), span_compare_items);
    match_statuses(slots, body->statuses);
    match_statuses(slots, body->init_statuses);
    ARRAY_EACH (const struct slot, slot, slots) {
        if (slot->status)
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

    scratch->limit.on = limited;
    add_containers(scratch, body->containers, false, &slots);
    add_containers(scratch, body->init_containers, true, &slots);
    add_statuses(scratch, body, slots);
    decode_scratch_add_list(scratch, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_SPEC,
                            body->spec_resources.requests);
    decode_scratch_add_list(scratch, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_OVERHEAD, body->overhead);
    add_status(scratch, HOLDFAST_WHOLE_POD, &body->status_resources, body->allocated);
    if (is_resize_infeasible(body))
        holdfast_pod_set_infeasible(pod);
    return holdfast_pod_compute(pod, minor);
}

const struct holdfast_requests *pod_whole_requests(struct decode_scratch *scratch,
                                                   const struct pod_body *body, unsigned minor)
{
    return requests_of(scratch, body, minor, false);
}

/* The kind of the pod's controller, or empty for a bare pod. */
static struct span controller_kind(const struct meta *meta)
{
    ARRAY_EACH (const struct owner, owner, meta->owners) {
        if (owner->controller)
            return owner->kind;
    }
    return (struct span){0};
}

bool pod_facts_of(const struct meta *meta, struct pod_facts *facts, struct error *err)
{
    struct uid uid;

    if (!uid_parse(meta->uid, &uid))
        return error_set(err, ERROR_INVALID, "the UID of pod %s is not a UUID", QUOTED(meta->name));
    *facts = (struct pod_facts){
        .resource_version = resource_version_of(meta->resource_version),
        .since = NEVER,
        .annotations = pod_annotations_read(meta->annotations.items, meta->annotations.count),
        .terminating = meta->deleted.set,
        .daemon = span_is(controller_kind(meta), "DaemonSet"),
        .mirror = pairs_find(meta->annotations, MIRROR_KEY),
        .uid = uid,
    };
    facts->daemon |= facts->annotations.per_node;
    return true;
}

static void add_scheduling(struct pod_facts *facts, const struct pod_body *body)
{
    facts->since = moment_or(body->started, NEVER);
    facts->scheduled = body->node.length > 0;
    if (facts->scheduled || body->started.set)
        return;

    const struct condition *scheduled = condition_find(body->conditions, "PodScheduled");

    if (span_is(scheduled->status, "False") && span_is(scheduled->reason, "Unschedulable")) {
        facts->unschedulable = true;
        facts->since = moment_or(scheduled->changed, body->meta.created.at);
    }
}

static bool tolerates_disruption(const struct pod_body *body)
{
    struct taint disrupted = {SPAN(DISRUPTED_TAINT_KEY), .effect = SPAN("NoSchedule")};

    ARRAY_EACH (const struct toleration, toleration, body->tolerations) {
        if (toleration_matches(toleration, &disrupted))
            return true;
    }
    return false;
}

/* The API server accepts a grace period of any length. This stops at 68 years, so that adding it to
 * a time cannot overflow. */
static millis duration_of(int64_t seconds)
{
    return MIN(MAX(seconds, 0), INT32_MAX) * SECOND;
}

static struct span pack_labels(struct buffer *packed, struct array labels, cut_set *cuts)
{
    size_t bytes = 0;

    ARRAY_EACH (const struct pair, label, labels)
        bytes += label->key.length + label->value.length + 2;
    if (bytes <= LABELS_BYTES)
        return labels_pack(packed, labels.items, labels.count);
    *cuts |= CUT_LABELS;
    return (struct span){0};
}

static struct selector_inputs inputs_of(struct decode_scratch *scratch, const struct pod_body *body,
                                        cut_set *cuts)
{
    struct span kind = controller_kind(&body->meta);

    return (struct selector_inputs){
        .labels = pack_labels(&scratch->labels, body->meta.labels, cuts),
        .owner_kind = span_take(&kind, OWNER_KINDS_BYTES + 1),
        .placement = affinity_pack(&scratch->placement, body->node_selector, &body->affinity, cuts),
        .tolerations = tolerations_pack(&scratch->tolerations, body->tolerations, cuts),
        .active_deadline = duration_of(body->active_deadline_seconds),
        .grace_period = duration_of(body->grace_period_seconds),
    };
}

bool pod_view_of(struct decode_scratch *scratch, const struct pod_body *body, unsigned minor,
                 struct pod_view *view, struct error *err)
{
    const struct meta *meta = &body->meta;
    struct pod_facts facts;

    if (!pod_facts_of(meta, &facts, err))
        return false;
    add_scheduling(&facts, body);
    facts.expendable = body->priority < EXPENDABLE_BELOW;
    facts.tolerates_disruption = tolerates_disruption(body);
    facts.restarts_always = span_is(body->restart_policy, "Always");
    *view = (struct pod_view){
        .namespace = meta->namespace,
        .name = meta->name,
        .node = body->node,
        .facts = facts,
        .finished = span_is(body->phase, "Succeeded") || span_is(body->phase, "Failed"),
        .requests = requests_of(scratch, body, minor, true),
    };
    view->inputs = inputs_of(scratch, body, &view->facts.cuts);
    if (scratch->limit.reached)
        view->facts.cuts |= CUT_RESOURCES;
    return true;
}

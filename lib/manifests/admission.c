#include "manifests/admission.h"

#include "base/quote.h"
#include "reports/resource_columns.h"
#include "wire/meta.h"

enum { MINOR_WITH_LATE_POD_DEFAULTS = 37 }; /* from here on they come after a LimitRange's */

struct draft_container {
    enum holdfast_role role;
    struct resources resources;
};

/* A pod on its way through the server. Its lists are its own, in the viewer's arena. */
struct draft {
    struct arena *arena;
    struct array containers; /* of struct draft_container */
    struct resources whole;
    struct array overhead;
    unsigned minor;
};

#define SHOWN(amount) (amount_format((amount)->name, (amount)->value).text)

static void fill_resources(struct resources *resources, const struct resources *from,
                           struct arena *arena)
{
    amounts_fill(&resources->requests, from->requests, arena);
    amounts_fill(&resources->limits, from->limits, arena);
}

static void add_containers(struct draft *draft, struct array containers, enum holdfast_role role,
                           bool sidecars)
{
    ARRAY_EACH (const struct template_container, written, containers) {
        struct draft_container *container =
            array_push(&draft->containers, draft->arena, sizeof *container);

        container->role =
            sidecars && span_is(written->restart_policy, "Always") ? HOLDFAST_ROLE_SIDECAR : role;
        fill_resources(&container->resources, &written->resources, draft->arena);
        amounts_fill(&container->resources.requests, written->resources.limits, draft->arena);
    }
}

static void describe(struct holdfast_pod *pod, size_t container, enum holdfast_source source,
                     struct array list)
{
    ARRAY_EACH (const struct amount, amount, list)
        holdfast_pod_request(pod, container, source, amount->name.data, amount->name.length,
                             amount->value);
}

/* What the containers request of one resource together. Its place is NULL if none names it. */
static struct amount containers_request(const struct draft *draft, struct span name)
{
    struct holdfast_pod *pod = holdfast_pod_new();
    struct amount sum = {.name = name};

    ARRAY_EACH (const struct draft_container, container, draft->containers) {
        const struct amount *request = amounts_find(container->resources.requests, name);

        if (!request)
            continue;
        holdfast_pod_request(pod, holdfast_pod_add_container(pod, container->role),
                             HOLDFAST_SOURCE_SPEC, name.data, name.length, request->value);
        sum.place = request->place;
    }

    const struct holdfast_requests *requests = holdfast_pod_compute(pod, draft->minor);

    sum.value = holdfast_requests_count(requests) > 0 ? holdfast_requests_total(requests, 0) : 0;
    holdfast_pod_free(pod);
    return sum;
}

/* The server gives the pod a limit for such huge pages, which sets off the other defaults. */
static bool inherits_huge_pages(const struct draft *draft)
{
    ARRAY_EACH (const struct draft_container, container, draft->containers) {
        ARRAY_EACH (const struct amount, limit, container->resources.limits) {
            if (resource_is_huge_pages(limit->name) &&
                !amounts_find(draft->whole.requests, limit->name))
                return true;
        }
    }
    return false;
}

/* A pod with limits requests what its containers do; failing that, its limits. */
static void default_pod_level(struct draft *draft)
{
    const struct span names[] = {SPAN("cpu"), SPAN("memory")};
    struct resources *whole = &draft->whole;

    if (whole->limits.count == 0 && (whole->requests.count == 0 || !inherits_huge_pages(draft)))
        return;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct amount sum = containers_request(draft, names[i]);

        if (sum.place)
            amounts_offer(&whole->requests, &sum, draft->arena);
    }
    amounts_fill(&whole->requests, whole->limits, draft->arena);
}

/* NULL unless the LimitRange is in force for the workload. */
static const struct limit_range *range_for(const struct manifest *range,
                                           const struct manifest *workload)
{
    return !range->replaced && span_equal(range->namespace, workload->namespace)
               ? &range->limit_range
               : NULL;
}

static void default_from_ranges(struct draft *draft, struct array ranges,
                                const struct manifest *workload)
{
    ARRAY_EACH (const struct manifest, each, ranges) {
        const struct limit_range *range = range_for(each, workload);

        if (!range)
            continue;
        ARRAY_EACH (struct draft_container, container, draft->containers)
            fill_resources(&container->resources, &range->defaults, draft->arena);
    }
}

/* Refuses an amount that is above (`sign` 1) or below (-1) the bound for its resource. */
static MUST_USE bool check_bounds(struct array amounts, struct array bounds, int sign,
                                  const char *bound_name, struct error *err)
{
    ARRAY_EACH (const struct amount, amount, amounts) {
        const struct amount *bound = amounts_find(bounds, amount->name);

        if (bound && sign * (amount->value - bound->value) > 0)
            return place_error(amount->place, err,
                               "%s is %s than the %s of %s at line %zu of %s; change one of them",
                               SHOWN(amount), sign > 0 ? "more" : "less", bound_name, SHOWN(bound),
                               bound->place->line, bound->place->file);
    }
    return true;
}

static MUST_USE bool check_ranges(const struct draft *draft, struct array ranges,
                                  const struct manifest *workload, struct error *err)
{
    ARRAY_EACH (const struct manifest, each, ranges) {
        const struct limit_range *range = range_for(each, workload);

        if (!range)
            continue;
        ARRAY_EACH (const struct draft_container, container, draft->containers) {
            const struct resources *own = &container->resources;

            if (!check_bounds(own->requests, range->min, -1, "LimitRange's min", err) ||
                !check_bounds(own->limits, range->max, 1, "LimitRange's max", err))
                return false;
        }
    }
    return true;
}

static MUST_USE bool check_container(const struct resources *resources, struct error *err)
{
    ARRAY_EACH (const struct amount, request, resources->requests) {
        const struct amount *limit = amounts_find(resources->limits, request->name);

        if ((resource_is_extended(request->name) || resource_is_huge_pages(request->name)) &&
            (!limit || limit->value != request->value))
            return place_error(request->place, err,
                               "this resource cannot be overcommitted; give it a limit of %s too",
                               SHOWN(request));
    }
    return check_bounds(resources->requests, resources->limits, 1, "limit", err);
}

static MUST_USE bool check_pod_level(const struct draft *draft, struct error *err)
{
    ARRAY_EACH (const struct amount, request, draft->whole.requests) {
        struct amount sum = containers_request(draft, request->name);

        if (!span_is(request->name, "cpu") && !span_is(request->name, "memory") &&
            !resource_is_huge_pages(request->name))
            return place_error(request->place, err,
                               "a pod as a whole can have only cpu, memory and huge pages; "
                               "move this to a container");
        if (request->value < sum.value)
            return place_error(request->place, err,
                               "the pod-level request of %s is less than the %s that the "
                               "containers request; raise it",
                               SHOWN(request), SHOWN(&sum));
    }
    return check_bounds(draft->whole.requests, draft->whole.limits, 1, "pod's limit", err);
}

static MUST_USE bool check_draft(const struct draft *draft, struct error *err)
{
    ARRAY_EACH (const struct draft_container, container, draft->containers) {
        if (!check_container(&container->resources, err) ||
            !check_bounds(container->resources.requests, draft->whole.limits, 1, "pod's limit",
                          err))
            return false;
    }
    return check_pod_level(draft, err);
}

static MUST_USE bool check_class(const struct pod_template *template, const struct manifest *class,
                                 struct error *err)
{
    const struct runtime_class *given = &class->runtime_class;
    const struct amount *overhead = template->overhead.items;

    if (overhead && !amounts_equal(template->overhead, given->overhead))
        return place_error(overhead->place->parent, err,
                           "this differs from the overhead of RuntimeClass %s; leave it out",
                           QUOTED(class->name));
    ARRAY_EACH (const struct pair, label, template->constraints.node_selector) {
        const struct span *value = pairs_find(given->constraints.node_selector, label->key.data);

        if (value && !span_equal(*value, label->value))
            return place_error(place_of(label->key), err,
                               "RuntimeClass %s selects %s here; leave this out",
                               QUOTED(class->name), QUOTED(*value));
    }
    return true;
}

static MUST_USE bool apply_class(struct draft *draft, const struct manifests *manifests,
                                 const struct pod_template *template,
                                 struct scheduling_constraints *constraints,
                                 struct warnings *warnings, struct error *err)
{
    struct span name = template->runtime_class;
    const struct manifest *class = manifests_find(manifests, SPAN("RuntimeClass"), SPAN(""), name);
    const struct amount *overhead = template->overhead.items;

    if (name.length == 0)
        return !overhead || place_error(overhead->place->parent, err,
                                        "only a RuntimeClass can give a pod an overhead; set "
                                        "runtimeClassName, or leave this out");
    if (!class) {
        warnings_add(warnings, place_of(name),
                     "RuntimeClass %s is not in the input, so its overhead is unknown; %s counted",
                     QUOTED(name), overhead ? "the pod's own is" : "none is");
        draft->overhead = template->overhead;
        return true;
    }
    draft->overhead = class->runtime_class.overhead;
    constraints_merge(constraints, &class->runtime_class.constraints, draft->arena);
    return check_class(template, class, err);
}

static const struct holdfast_requests *compute(const struct draft *draft, struct holdfast_pod *pod)
{
    ARRAY_EACH (const struct draft_container, container, draft->containers)
        describe(pod, holdfast_pod_add_container(pod, container->role), HOLDFAST_SOURCE_SPEC,
                 container->resources.requests);
    describe(pod, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_SPEC, draft->whole.requests);
    describe(pod, HOLDFAST_WHOLE_POD, HOLDFAST_SOURCE_OVERHEAD, draft->overhead);
    return holdfast_pod_compute(pod, draft->minor);
}

static MUST_USE bool create(struct draft *draft, const struct manifests *manifests,
                            const struct manifest *workload,
                            struct scheduling_constraints *constraints, struct warnings *warnings,
                            struct error *err)
{
    struct array ranges = manifests->by_role[MANIFEST_LIMIT_RANGE];

    if (draft->minor < MINOR_WITH_LATE_POD_DEFAULTS)
        default_pod_level(draft);
    default_from_ranges(draft, ranges, workload);
    if (draft->minor >= MINOR_WITH_LATE_POD_DEFAULTS)
        default_pod_level(draft);
    return apply_class(draft, manifests, &workload->workload.template, constraints, warnings,
                       err) &&
           check_draft(draft, err) && check_ranges(draft, ranges, workload, err);
}

bool admit(struct decode_scratch *scratch, const struct manifests *manifests,
           const struct manifest *workload, const struct cluster_rules *rules,
           struct admitted *admitted, struct warnings *warnings, struct error *err)
{
    const struct pod_template *template = &workload->workload.template;
    struct holdfast_pod *pod = decode_scratch_begin(scratch);
    struct draft draft = {.arena = &scratch->arena, .minor = rules->minor};
    struct scheduling_constraints constraints = template->constraints;

    add_containers(&draft, template->containers, HOLDFAST_ROLE_CONTAINER, false);
    add_containers(&draft, template->init_containers, HOLDFAST_ROLE_INIT, rules->sidecars);
    if (rules->pod_level)
        fill_resources(&draft.whole, &template->resources, draft.arena);
    if (workload->stored && span_is(span_of(workload->kind), "Pod")) {
        draft.overhead = template->overhead; /* it has been admitted, by the rules of its day */
    } else if (!create(&draft, manifests, workload, &constraints, warnings, err)) {
        error_append(err, " (%s %s)", workload->kind, QUOTED(workload->name));
        return false;
    }
    *admitted = (struct admitted){compute(&draft, pod), constraints};
    return true;
}

/* The authority for these rules is PodRequests in k8s.io/component-helpers; docs/requests.md states
 * them. Figures are sorted by resource and then by container, so that each resource is worked out
 * from just the containers that mention it. A pod with thousands of each stays cheap. */
#include <holdfast/requests.h>

#include <assert.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arena.h"
#include "resources/breakdown.h"

enum {
    SOURCE_COUNT = HOLDFAST_SOURCE_OVERHEAD + 1,
    MINOR_WITH_POD_TOTALS = 37, /* from here on a resize compares pod totals, not containers */
};

struct container {
    enum holdfast_role role;
    bool reported;
    bool has[SOURCE_COUNT]; /* the list holds a figure, for any resource */
};

struct figure {
    holdfast_quantity amount;
    struct span name;
    size_t container;
    enum holdfast_source source;
};

struct request {
    struct breakdown breakdown;
    struct span name;
};

struct holdfast_requests {
    struct array items; /* of struct request */
};

struct holdfast_pod {
    struct arena arena;
    struct array containers; /* of struct container; the first stands for the pod itself */
    struct array columns;    /* of struct figure */
    bool infeasible, has_pod_level;
    struct holdfast_requests result;
};

/* What one container says about one resource. */
struct reading {
    const struct container *container;
    holdfast_quantity amount[SOURCE_COUNT];
    bool named[SOURCE_COUNT];
};

/* One resource, added up over the containers in their order. */
struct sum {
    holdfast_quantity containers, sidecars, init_peak;
};

struct holdfast_pod *holdfast_pod_new(void)
{
    struct holdfast_pod *pod = must_alloc(sizeof *pod);

    holdfast_pod_clear(pod);
    return pod;
}

void holdfast_pod_free(struct holdfast_pod *pod)
{
    if (pod)
        arena_free(&pod->arena);
    free(pod);
}

void holdfast_pod_clear(struct holdfast_pod *pod)
{
    arena_clear(&pod->arena);
    *pod = (struct holdfast_pod){.arena = pod->arena};
    array_push(&pod->containers, &pod->arena, sizeof(struct container));
}

static struct container *container_at(const struct holdfast_pod *pod, size_t index)
{
    assert(index < pod->containers.count);
    return (struct container *)pod->containers.items + index;
}

size_t holdfast_pod_add_container(struct holdfast_pod *pod, enum holdfast_role role)
{
    struct container *container = array_push(&pod->containers, &pod->arena, sizeof *container);

    container->role = role;
    return pod->containers.count - 1;
}

static bool is_pod_level_resource(struct span name)
{
    return span_is(name, "cpu") || span_is(name, "memory") || span_starts_with(name, "hugepages-");
}

void holdfast_pod_request(struct holdfast_pod *pod, size_t container, enum holdfast_source source,
                          const char *name, size_t name_length, holdfast_quantity amount)
{
    struct figure *figure = array_push(&pod->columns, &pod->arena, sizeof *figure);

    *figure = (struct figure){
        .amount = MAX(holdfast_quantity_clamp(amount), 0),
        .name = arena_copy(&pod->arena, (struct span){name, name_length}),
        .container = container,
        .source = source,
    };
    container_at(pod, container)->has[source] = true;
    if (source == HOLDFAST_SOURCE_ACTUAL)
        holdfast_pod_set_reported(pod, container);
    if (container == HOLDFAST_WHOLE_POD && source == HOLDFAST_SOURCE_SPEC)
        pod->has_pod_level |= is_pod_level_resource(figure->name);
}

void holdfast_pod_set_reported(struct holdfast_pod *pod, size_t container)
{
    container_at(pod, container)->reported = true;
}

void holdfast_pod_set_infeasible(struct holdfast_pod *pod)
{
    pod->infeasible = true;
}

static void sum_add(struct sum *sum, enum holdfast_role role, holdfast_quantity amount)
{
    if (role == HOLDFAST_ROLE_CONTAINER)
        sum->containers = holdfast_quantity_clamp(sum->containers + amount);
    else if (role == HOLDFAST_ROLE_SIDECAR)
        sum->sidecars = holdfast_quantity_clamp(sum->sidecars + amount);
    else
        sum->init_peak = MAX(sum->init_peak, sum->sidecars + amount);
}

/* Adds to `part` whatever brings the parts to `total`. They add up even when that saturates. */
static void reach(struct breakdown *breakdown, enum holdfast_part part, holdfast_quantity total)
{
    breakdown->of[part] += holdfast_quantity_clamp(total) - breakdown_total(breakdown);
}

static struct breakdown sum_parts(const struct sum *sum)
{
    struct breakdown breakdown = {.of[HOLDFAST_PART_CONTAINERS] = sum->containers};

    reach(&breakdown, HOLDFAST_PART_SIDECARS, sum->containers + sum->sidecars);
    reach(&breakdown, HOLDFAST_PART_INIT, MAX(sum->containers + sum->sidecars, sum->init_peak));
    return breakdown;
}

/* The largest of spec, actual and allocated; a spec that cannot be granted is left out. */
static holdfast_quantity resized(const struct holdfast_pod *pod, const struct reading *reading)
{
    const holdfast_quantity *amount = reading->amount;
    holdfast_quantity spec = amount[HOLDFAST_SOURCE_SPEC];

    if (!reading->container->reported || reading->container->role == HOLDFAST_ROLE_INIT)
        return spec;

    holdfast_quantity status =
        MAX(amount[HOLDFAST_SOURCE_ACTUAL], amount[HOLDFAST_SOURCE_ALLOCATED]);

    return pod->infeasible ? status : MAX(spec, status);
}

/* Adds a container to the three pod totals. A list that its status lacks falls back on the next. */
static void totals_add(struct sum totals[SOURCE_COUNT], const struct holdfast_pod *pod,
                       const struct reading *reading)
{
    static const enum holdfast_source order[] = {HOLDFAST_SOURCE_SPEC, HOLDFAST_SOURCE_ALLOCATED,
                                                 HOLDFAST_SOURCE_ACTUAL};
    holdfast_quantity amount = 0;

    for (size_t i = pod->infeasible ? 1 : 0; i < COUNT_OF(order); i++) {
        if (reading->container->has[order[i]])
            amount = reading->amount[order[i]];
        sum_add(&totals[order[i]], reading->container->role, amount);
    }
}

/* The largest of the three totals. The pod's own status, if complete, stands for the last two. */
static struct breakdown totals_largest(const struct sum totals[SOURCE_COUNT],
                                       const struct reading *whole)
{
    struct breakdown largest = sum_parts(&totals[HOLDFAST_SOURCE_SPEC]);
    bool complete = whole->container->has[HOLDFAST_SOURCE_ACTUAL] &&
                    whole->container->has[HOLDFAST_SOURCE_ALLOCATED];

    for (int source = HOLDFAST_SOURCE_ACTUAL; source <= HOLDFAST_SOURCE_ALLOCATED; source++) {
        struct breakdown other = sum_parts(&totals[source]);

        if (complete)
            reach(&other, HOLDFAST_PART_POD_LEVEL, whole->amount[source]);
        if (breakdown_total(&other) > breakdown_total(&largest))
            largest = other;
    }
    return largest;
}

static bool pod_level_applies(const struct holdfast_pod *pod, const struct reading *whole,
                              struct span name, unsigned minor)
{
    const bool *named = whole->named;

    if (!pod->has_pod_level || !is_pod_level_resource(name))
        return false;
    if (minor < MINOR_WITH_POD_TOTALS || !whole->container->reported)
        return named[HOLDFAST_SOURCE_SPEC];
    return named[HOLDFAST_SOURCE_ACTUAL] || named[HOLDFAST_SOURCE_ALLOCATED] ||
           (named[HOLDFAST_SOURCE_SPEC] && !pod->infeasible);
}

/* Takes the figures of `container` that start the range. */
static struct reading take_reading(const struct holdfast_pod *pod, size_t container,
                                   const struct figure **next, const struct figure *end)
{
    struct reading reading = {.container = container_at(pod, container)};

    for (; *next < end && (*next)->container == container; ++*next) {
        reading.amount[(*next)->source] = (*next)->amount;
        reading.named[(*next)->source] = true;
    }
    return reading;
}

/* Works out one resource from all its figures. */
static struct breakdown compute_resource(const struct holdfast_pod *pod, const struct figure *next,
                                         const struct figure *end, unsigned minor)
{
    struct span name = next->name;
    struct reading whole = take_reading(pod, HOLDFAST_WHOLE_POD, &next, end);
    struct sum by_container = {0}, totals[SOURCE_COUNT] = {0};

    while (next < end) {
        struct reading reading = take_reading(pod, next->container, &next, end);

        if (minor < MINOR_WITH_POD_TOTALS)
            sum_add(&by_container, reading.container->role, resized(pod, &reading));
        else
            totals_add(totals, pod, &reading);
    }

    struct breakdown breakdown =
        minor < MINOR_WITH_POD_TOTALS ? sum_parts(&by_container) : totals_largest(totals, &whole);

    if (pod_level_applies(pod, &whole, name, minor))
        reach(&breakdown, HOLDFAST_PART_POD_LEVEL, resized(pod, &whole));
    reach(&breakdown, HOLDFAST_PART_OVERHEAD,
          breakdown_total(&breakdown) + whole.amount[HOLDFAST_SOURCE_OVERHEAD]);
    return breakdown;
}

static int compare_figures(const void *left, const void *right)
{
    const struct figure *a = left, *b = right;
    int order = span_compare(a->name, b->name);

    return order != 0 ? order : (a->container > b->container) - (a->container < b->container);
}

const struct holdfast_requests *holdfast_pod_compute(struct holdfast_pod *pod, unsigned minor)
{
    struct figure *columns = pod->columns.items;
    size_t count = pod->columns.count;

    pod->result.items.count = 0;
    array_sort(pod->columns, sizeof *columns, compare_figures);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && span_equal(columns[end].name, columns[first].name))
            end++;

        struct request request = {compute_resource(pod, columns + first, columns + end, minor),
                                  columns[first].name};

        if (breakdown_total(&request.breakdown) > 0)
            *(struct request *)array_push(&pod->result.items, &pod->arena, sizeof request) =
                request;
    }
    return &pod->result;
}

static const struct request *request_at(const struct holdfast_requests *requests, size_t index)
{
    assert(index < requests->items.count);
    return (const struct request *)requests->items.items + index;
}

size_t holdfast_requests_count(const struct holdfast_requests *requests)
{
    return requests->items.count;
}

const char *holdfast_requests_name(const struct holdfast_requests *requests, size_t index,
                                   size_t *length)
{
    struct span name = request_at(requests, index)->name;

    if (length)
        *length = name.length;
    return name.data;
}

holdfast_quantity holdfast_requests_total(const struct holdfast_requests *requests, size_t index)
{
    return breakdown_total(&request_at(requests, index)->breakdown);
}

holdfast_quantity holdfast_requests_part(const struct holdfast_requests *requests, size_t index,
                                         enum holdfast_part part)
{
    return request_at(requests, index)->breakdown.of[part];
}

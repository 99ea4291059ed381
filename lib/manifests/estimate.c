#include "manifests/estimate.h"

/* Saturates, because the product could overflow even 128 bits. */
static holdfast_quantity times(holdfast_quantity amount, int64_t count)
{
    return amount > HOLDFAST_QUANTITY_MAX / count ? HOLDFAST_QUANTITY_MAX : amount * count;
}

/* Multiplies the running sums and not each part, so that the parts still add up to the total when
 * it saturates. */
static struct breakdown breakdown_times(const struct breakdown *breakdown, int64_t count)
{
    struct breakdown scaled = {0};
    holdfast_quantity sum = 0;

    for (int part = 0; part < PART_COUNT; part++) {
        sum += breakdown->of[part];
        scaled.of[part] = times(sum, count) - breakdown_total(&scaled);
    }
    return scaled;
}

static void multiply(struct totals *totals, int64_t count)
{
    for (int kind = 0; kind < COUNT_KINDS; kind++)
        totals->counts[kind] *= count;
    TABLE_EACH (struct resource_total, row, &totals->rows) {
        row->breakdown = breakdown_times(&row->breakdown, count);
        row->daemons = times(row->daemons, count);
        row->pods *= count;
    }
}

static void count_pods(struct workload_estimate *counted, const struct holdfast_requests *requests)
{
    SCOPED(buffer_free) struct buffer packed = {0};
    const struct workload *workload = &counted->manifest->workload;

    requests_pack(&packed, requests);
    totals_apply(&counted->per_pod, buffer_span(&packed),
                 count_if(true, COUNT_PODS) | count_if(workload->per_node, COUNT_DAEMON), 1);
    if (workload->replicas > 0) {
        totals_merge(&counted->total, &counted->per_pod);
        multiply(&counted->total, workload->replicas);
    }
}

static struct group_estimate *add_group(struct array *groups, struct span name, struct arena *arena)
{
    struct group_estimate *group = array_push(groups, arena, sizeof *group);

    group->name = name;
    return group;
}

static void add_to_pools(struct estimate *estimate, const struct manifests *manifests,
                         const struct workload_estimate *daemon,
                         const struct scheduling_constraints *constraints)
{
    SCOPED(buffer_free) struct buffer name = {0};
    struct group_estimate *group = estimate->pools.items;

    buffer_printf(&name, "%.*s/%.*s", SPAN_ARGS(daemon->manifest->namespace),
                  SPAN_ARGS(daemon->manifest->name));
    ARRAY_EACH (const struct manifest, pool, manifests->by_role[MANIFEST_NODE_POOL]) {
        if (pool->replaced)
            continue;
        if (node_pool_runs(&pool->node_pool, constraints)) {
            *(struct span *)array_push(&group->daemon_sets, &estimate->arena, sizeof(struct span)) =
                arena_copy(&estimate->arena, buffer_span(&name));
            totals_merge(&group->total, &daemon->per_pod);
        }
        group++;
    }
}

static MUST_USE bool add_workload(struct estimate *estimate, const struct manifests *manifests,
                                  const struct manifest *manifest, struct decode_scratch *scratch,
                                  struct error *err)
{
    struct admitted pod;

    if (manifests_have_owner(manifests, manifest)) {
        estimate->owned++;
        return true;
    }
    if (!admit(scratch, manifests, manifest, &estimate->rules, &pod, &estimate->warnings, err))
        return false;

    struct workload_estimate *workload =
        array_push(&estimate->workloads, &estimate->arena, sizeof *workload);

    workload->manifest = manifest;
    count_pods(workload, pod.requests);
    if (manifest->workload.per_node)
        add_to_pools(estimate, manifests, workload, &pod.constraints);
    return true;
}

static void sum_namespaces(struct estimate *estimate)
{
    struct member {
        struct span namespace;
        const struct totals *total;
    };
    struct array members = {0};
    struct group_estimate *group = NULL;

    ARRAY_EACH (const struct workload_estimate, workload, estimate->workloads)
        *(struct member *)array_push(&members, &estimate->arena, sizeof(struct member)) =
            (struct member){workload->manifest->namespace, &workload->total};
    array_sort(members, sizeof(struct member), span_compare_items);
    ARRAY_EACH (const struct member, member, members) {
        if (!group || !span_equal(group->name, member->namespace))
            group = add_group(&estimate->namespaces, member->namespace, &estimate->arena);
        totals_merge(&group->total, member->total);
    }
}

bool estimate_make(struct estimate *estimate, const struct manifests *manifests,
                   const struct cluster_rules *rules, struct error *err)
{
    SCOPED(decode_scratch_free) struct decode_scratch scratch = {0};

    estimate->rules = *rules;
    ARRAY_EACH (const struct manifest, pool, manifests->by_role[MANIFEST_NODE_POOL]) {
        if (!pool->replaced)
            add_group(&estimate->pools, pool->name, &estimate->arena);
    }
    ARRAY_EACH (const struct manifest, workload, manifests->by_role[MANIFEST_WORKLOAD]) {
        if (!workload->replaced && !add_workload(estimate, manifests, workload, &scratch, err))
            return false;
    }
    sum_namespaces(estimate);
    array_sort(estimate->pools, sizeof(struct group_estimate), span_compare_items);
    ARRAY_EACH (const struct group_estimate, pool, estimate->pools)
        array_sort(pool->daemon_sets, sizeof(struct span), span_compare_items);
    return true;
}

const struct workload_estimate *estimate_changed(const struct estimate *before,
                                                 const struct estimate *after,
                                                 const struct workload_estimate *workload)
{
    const struct workload_estimate *first = after->workloads.items;
    const struct workload_estimate *old =
        (const struct workload_estimate *)before->workloads.items + (workload - first);

    TABLE_EACH (const struct resource_total, row, &workload->per_pod.rows) {
        if (breakdown_total(&row->breakdown) !=
            breakdown_total(&resource_total(&old->per_pod, entry_key(&row->entry))->breakdown))
            return old;
    }
    return old->per_pod.rows.count != workload->per_pod.rows.count ? old : NULL;
}

void estimate_free(struct estimate *estimate)
{
    ARRAY_EACH (struct workload_estimate, workload, estimate->workloads) {
        totals_free(&workload->per_pod);
        totals_free(&workload->total);
    }
    ARRAY_EACH (struct group_estimate, namespace, estimate->namespaces)
        totals_free(&namespace->total);
    ARRAY_EACH (struct group_estimate, pool, estimate->pools)
        totals_free(&pool->total);
    buffer_free(&estimate->warnings.lines);
    arena_free(&estimate->arena);
}

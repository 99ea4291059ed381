/* Writes an estimate as JSON. */
#include "manifests/estimate.h"
#include "reports/resource_columns.h"

/* Writes "requests" and its flags, and returns the resources that it listed. */
static struct resource_columns write_requests(struct writer *writer, const struct totals *totals)
{
    struct resource_columns columns = columns_choose(totals, RESOURCES_LISTED);

    columns_write_list(writer, "requests", &columns, SHARE_TOTAL);
    columns_write_saturation(writer, &columns, SHARE_TOTAL);
    if (columns.truncated)
        write_flag(writer, "truncated", true);
    return columns;
}

static void write_amounts(struct writer *writer, const struct workload_estimate *workload)
{
    struct resource_columns pod = columns_choose(&workload->per_pod, RESOURCES_LISTED);

    columns_write_list(writer, "perPod", &pod, SHARE_TOTAL);
    write_requests(writer, &workload->total);
    columns_write_breakdown(writer, &pod);
}

static void write_workload(struct writer *writer, const struct workload_estimate *workload,
                           const struct workload_estimate *old)
{
    const struct manifest *manifest = workload->manifest;

    write_object(writer, NULL);
    write_text(writer, "kind", manifest->kind);
    write_span(writer, "namespace", manifest->namespace);
    write_span(writer, "name", manifest->name);
    write_integer(writer, "replicas", manifest->workload.replicas);
    if (manifest->workload.per_node)
        write_flag(writer, "perNode", true);
    write_amounts(writer, workload);
    if (old) {
        write_object(writer, "before");
        write_amounts(writer, old);
        write_object_end(writer);
    }
    write_object_end(writer);
}

static void write_namespace(struct writer *writer, const struct group_estimate *namespace)
{
    write_key(writer, namespace->name);
    write_object(writer, NULL);
    write_integer(writer, "pods", share_pods(&namespace->total, SHARE_TOTAL));

    struct resource_columns columns = write_requests(writer, &namespace->total);

    columns_write_breakdown(writer, &columns);
    if (share_pods(&namespace->total, SHARE_DAEMONS) > 0)
        columns_write_share(writer, "perNode", &columns, SHARE_DAEMONS);
    write_object_end(writer);
}

static void write_pool(struct writer *writer, const struct group_estimate *pool)
{
    write_key(writer, pool->name);
    write_object(writer, NULL);
    write_array(writer, "daemonSets");
    ARRAY_EACH (const struct span, name, pool->daemon_sets)
        write_span(writer, NULL, *name);
    write_array_end(writer);
    write_requests(writer, &pool->total);
    write_object_end(writer);
}

static void write_version(struct writer *writer, const char *key, const struct estimate *estimate)
{
    SCOPED(buffer_free) struct buffer text = {0};

    buffer_printf(&text, "1.%u", estimate->rules.minor);
    write_span(writer, key, buffer_span(&text));
}

void estimate_write_json(struct writer *writer, const struct estimate *before,
                         const struct estimate *estimate)
{
    write_version(writer, "kubeVersion", estimate);
    if (before)
        write_version(writer, "kubeVersionBefore", before);
    write_array(writer, "workloads");
    ARRAY_EACH (const struct workload_estimate, workload, estimate->workloads) {
        const struct workload_estimate *old =
            before ? estimate_changed(before, estimate, workload) : NULL;

        if (old || !before)
            write_workload(writer, workload, old);
    }
    write_array_end(writer);
    write_object(writer, "namespaces");
    ARRAY_EACH (const struct group_estimate, namespace, estimate->namespaces)
        write_namespace(writer, namespace);
    write_object_end(writer);
    write_object(writer, "nodePools");
    ARRAY_EACH (const struct group_estimate, pool, estimate->pools)
        write_pool(writer, pool);
    write_object_end(writer);
}

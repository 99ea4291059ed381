/* An estimate for programs. */
#include "model/estimate.h"
#include "model/figures.h"

/* Writes "requests" and its flags, and returns the figures for more. */
static struct figures write_requests(struct writer *writer, const struct tally *tally)
{
    struct figures figures;

    figures_choose(&figures, tally, RESOURCES_LISTED);
    figures_write_list(writer, "requests", &figures, SHARE_TOTAL);
    figures_write_saturation(writer, &figures, SHARE_TOTAL);
    if (figures.truncated)
        write_flag(writer, "truncated", true);
    return figures;
}

static void write_amounts(struct writer *writer, const struct workload_estimate *workload)
{
    struct figures pod;

    figures_choose(&pod, &workload->per_pod, RESOURCES_LISTED);
    figures_write_list(writer, "perPod", &pod, SHARE_TOTAL);
    write_requests(writer, &workload->total);
    figures_write_breakdown(writer, &pod);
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

    struct figures figures = write_requests(writer, &namespace->total);

    figures_write_breakdown(writer, &figures);
    if (share_pods(&namespace->total, SHARE_DAEMONS) > 0) {
        write_object(writer, "perNode");
        figures_write_share(writer, &figures, SHARE_DAEMONS);
        write_object_end(writer);
    }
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

void estimate_write_json(struct buffer *out, const struct estimate *before,
                         const struct estimate *estimate)
{
    struct writer writer = {.out = out, .readable = true};

    write_object(&writer, NULL);
    write_version(&writer, "kubeVersion", estimate);
    if (before)
        write_version(&writer, "kubeVersionBefore", before);
    write_array(&writer, "workloads");
    ARRAY_EACH (const struct workload_estimate, workload, estimate->workloads) {
        const struct workload_estimate *old =
            before ? estimate_changed(before, estimate, workload) : NULL;

        if (old || !before)
            write_workload(&writer, workload, old);
    }
    write_array_end(&writer);
    write_object(&writer, "namespaces");
    ARRAY_EACH (const struct group_estimate, namespace, estimate->namespaces)
        write_namespace(&writer, namespace);
    write_object_end(&writer);
    write_object(&writer, "nodePools");
    ARRAY_EACH (const struct group_estimate, pool, estimate->pools)
        write_pool(&writer, pool);
    write_object_end(&writer);
    write_object_end(&writer);
}

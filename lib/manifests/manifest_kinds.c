#include "manifests/manifest_kinds.h"

/* The fields that decide how many pods run, of all kinds. */
struct scale {
    struct span replicas, parallelism, completions, phase;
    bool suspended;
    struct array conditions;
};

struct condition {
    struct span type, status;
};

struct limit_item {
    struct span type;
    struct limit_range range;
};

static const struct field phase_fields[] = {FIELD_TEXT("phase", 0, struct scale, phase), {0}};

static const struct field replicas_fields[] = {
    FIELD_TEXT("replicas", 0, struct scale, replicas),
    FIELD_MISTAKE("replica"),
    FIELD_MISTAKE("Replicas"),
    {0},
};

static const struct field job_fields[] = {
    FIELD_TEXT("parallelism", 0, struct scale, parallelism),
    FIELD_TEXT("completions", 0, struct scale, completions),
    FIELD_FLAG("suspend", 0, struct scale, suspended),
    {0},
};

static const struct field cron_job_fields[] = {
    FIELD_FLAG("suspend", 0, struct scale, suspended),
    {0},
};

static const struct field condition_fields[] = {
    FIELD_TEXT("type", 0, struct condition, type),
    FIELD_TEXT("status", 0, struct condition, status),
    {0},
};

static const struct field job_status_fields[] = {
    FIELD_LIST("conditions", 0, struct scale, conditions, struct condition, condition_fields),
    {0},
};

static const struct field limit_item_fields[] = {
    FIELD_TEXT("type", 0, struct limit_item, type),
    FIELD_QUANTITIES("defaultRequest", 0, struct limit_item, range.defaults.requests),
    FIELD_QUANTITIES("default", 0, struct limit_item, range.defaults.limits),
    FIELD_QUANTITIES("min", 0, struct limit_item, range.min),
    FIELD_QUANTITIES("max", 0, struct limit_item, range.max),
    FIELD_MISTAKE("defaultRequests"),
    FIELD_MISTAKE("defaults"),
    {0},
};

static const struct field limit_range_fields[] = {
    FIELD("limits", 0, KIND_LIST, 0, limit_item_fields, sizeof(struct limit_item)),
    {0},
};

static const struct field overhead_fields[] = {
    FIELD_QUANTITIES("podFixed", 0, struct runtime_class, overhead),
    FIELD_MISTAKE("cpu"),
    FIELD_MISTAKE("memory"),
    {0},
};

static MUST_USE bool read_template(const struct yaml_value *object, const char *path,
                                   struct workload *workload, struct manifests *manifests,
                                   struct error *err)
{
    workload->replicas = 1;
    return template_read(object, path, workload->per_node, &workload->template, &manifests->arena,
                         &manifests->warnings, err);
}

static bool read_pod(const struct yaml_value *object, struct manifest *manifest,
                     struct manifests *manifests, struct error *err)
{
    struct scale scale = {0};

    if (!read_template(object, "spec", &manifest->workload, manifests, err) ||
        !yaml_bind(object, "status", phase_fields, &scale, err))
        return false;
    if (span_is(scale.phase, "Succeeded") || span_is(scale.phase, "Failed"))
        manifest->workload.replicas = 0;
    return true;
}

static bool read_replicated(const struct yaml_value *object, struct manifest *manifest,
                            struct manifests *manifests, struct error *err)
{
    struct scale scale = {0};

    return read_template(object, "spec.template.spec", &manifest->workload, manifests, err) &&
           yaml_bind(object, "spec", replicas_fields, &scale, err) &&
           count_read(scale.replicas, &manifest->workload.replicas, err);
}

static bool read_daemon_set(const struct yaml_value *object, struct manifest *manifest,
                            struct manifests *manifests, struct error *err)
{
    manifest->workload.per_node = true;
    return read_template(object, "spec.template.spec", &manifest->workload, manifests, err);
}

static bool has_finished(const struct scale *job)
{
    ARRAY_EACH (const struct condition, condition, job->conditions) {
        if ((span_is(condition->type, "Complete") || span_is(condition->type, "Failed")) &&
            span_is(condition->status, "True"))
            return true;
    }
    return false;
}

static MUST_USE bool count_job_pods(const struct scale *job, int64_t *pods, struct error *err)
{
    int64_t parallelism = 1, completions = INT32_MAX;

    if (!count_read(job->parallelism, &parallelism, err) ||
        !count_read(job->completions, &completions, err))
        return false;
    *pods = job->suspended || has_finished(job) ? 0 : MIN(parallelism, completions);
    return true;
}

static bool read_job(const struct yaml_value *object, struct manifest *manifest,
                     struct manifests *manifests, struct error *err)
{
    struct scale job = {0};

    return read_template(object, "spec.template.spec", &manifest->workload, manifests, err) &&
           yaml_bind(object, "spec", job_fields, &job, err) &&
           yaml_bind(object, "status", job_status_fields, &job, err) &&
           count_job_pods(&job, &manifest->workload.replicas, err);
}

static bool read_cron_job(const struct yaml_value *object, struct manifest *manifest,
                          struct manifests *manifests, struct error *err)
{
    struct scale job = {0}, schedule = {0};

    if (!read_template(object, "spec.jobTemplate.spec.template.spec", &manifest->workload,
                       manifests, err) ||
        !yaml_bind(object, "spec.jobTemplate.spec", job_fields, &job, err) ||
        !yaml_bind(object, "spec", cron_job_fields, &schedule, err))
        return false;
    job.suspended |= schedule.suspended;
    return count_job_pods(&job, &manifest->workload.replicas, err);
}

static MUST_USE bool read_container_range(struct limit_range *range, struct manifests *manifests,
                                          struct error *err)
{
    struct resources *defaults = &range->defaults;
    struct array *lists[] = {&defaults->requests, &defaults->limits, &range->min, &range->max};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (!amounts_read(lists[i], &manifests->arena, &manifests->warnings, err))
            return false;
    }
    amounts_fill(&defaults->limits, range->max, &manifests->arena);
    amounts_fill(&defaults->requests, defaults->limits, &manifests->arena);
    amounts_fill(&defaults->requests, range->min, &manifests->arena);
    return true;
}

static bool read_limit_range(const struct yaml_value *object, struct manifest *manifest,
                             struct manifests *manifests, struct error *err)
{
    struct array items = {0};
    bool found = false;

    if (!yaml_bind(object, "spec", limit_range_fields, &items, err))
        return false;
    ARRAY_EACH (struct limit_item, item, items) {
        if (!item->type.data)
            return place_error(object->place, err, "a limit has no type; add `type: Container`");
        if (!span_is_any_case(item->type, "Container"))
            continue;
        if (found || !span_is(item->type, "Container"))
            return place_error(place_of(item->type), err,
                               "write Container, and in only one of the limits");
        if (!read_container_range(&item->range, manifests, err))
            return false;
        manifest->limit_range = item->range;
        found = true;
    }
    return true;
}

static bool read_runtime_class(const struct yaml_value *object, struct manifest *manifest,
                               struct manifests *manifests, struct error *err)
{
    struct runtime_class *class = &manifest->runtime_class;

    return yaml_bind(object, "overhead", overhead_fields, class, err) &&
           amounts_read(&class->overhead, &manifests->arena, &manifests->warnings, err) &&
           constraints_read(object, "scheduling", &class->constraints, err);
}

static bool read_node_pool(const struct yaml_value *object, struct manifest *manifest,
                           UNUSED struct manifests *manifests, struct error *err)
{
    manifest->node_pool.name = manifest->name;
    return node_pool_read(object, &manifest->node_pool, err);
}

static const struct manifest_kind kinds[] = {
    {"Pod", "", MANIFEST_WORKLOAD, read_pod},
    {"ReplicationController", "", MANIFEST_WORKLOAD, read_replicated},
    {"Deployment", "apps", MANIFEST_WORKLOAD, read_replicated},
    {"ReplicaSet", "apps", MANIFEST_WORKLOAD, read_replicated},
    {"StatefulSet", "apps", MANIFEST_WORKLOAD, read_replicated},
    {"DaemonSet", "apps", MANIFEST_WORKLOAD, read_daemon_set},
    {"Job", "batch", MANIFEST_WORKLOAD, read_job},
    {"CronJob", "batch", MANIFEST_WORKLOAD, read_cron_job},
    {"LimitRange", "", MANIFEST_LIMIT_RANGE, read_limit_range},
    {"RuntimeClass", "node.k8s.io", MANIFEST_RUNTIME_CLASS, read_runtime_class},
    {"NodePool", "karpenter.sh", MANIFEST_NODE_POOL, read_node_pool},
};

const struct manifest_kind *manifest_kind_of(struct span api_version, struct span name)
{
    struct span group = {0};

    /* A custom resource's group always has a dot, so any other is Kubernetes' own, old or new. */
    span_take_piece(&api_version, '/', &group);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (span_is_any_case(name, kinds[i].name) &&
            (!span_contains(group, ".") || span_is(group, kinds[i].group)))
            return &kinds[i];
    }
    return NULL;
}

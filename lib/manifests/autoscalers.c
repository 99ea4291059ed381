#include "manifests/autoscalers.h"

#include "base/quote.h"

#define KEDA_ANNOTATION "metadata.annotations.autoscaling\\.keda\\.sh/"

enum { KEDA_DEFAULT_MAX = 100 };

struct spec {
    struct reference target;
    struct span min, max, idle;
};

static const struct field horizontal_fields[] = {
    FIELD_OBJECT("scaleTargetRef", 0, struct spec, target, reference_fields),
    FIELD_TEXT("minReplicas", 0, struct spec, min),
    FIELD_TEXT("maxReplicas", 0, struct spec, max),
    FIELD_MISTAKE("minReplica"),
    FIELD_MISTAKE("minReplicaCount"),
    {0},
};

static const struct field scaled_object_fields[] = {
    FIELD_OBJECT("scaleTargetRef", 0, struct spec, target, reference_fields),
    FIELD_TEXT("minReplicaCount", 0, struct spec, min),
    FIELD_TEXT("maxReplicaCount", 0, struct spec, max),
    FIELD_TEXT("idleReplicaCount", 0, struct spec, idle),
    FIELD_MISTAKE("minReplicas"),
    FIELD_MISTAKE("maxReplicas"),
    {0},
};

/* The autoscaler's range holds the defaults. */
static MUST_USE bool read_spec(const struct spec *spec, struct manifest *manifest,
                               struct error *err)
{
    struct replica_range *range = &manifest->autoscaler.range;

    manifest->autoscaler.target = spec->target;
    if (spec->target.name.length == 0)
        return place_error(manifest->place, err,
                           "spec.scaleTargetRef.name is missing; name the workload to scale");
    if (span_contains(spec->target.name, "{{"))
        return place_error(place_of(spec->target.name), err, RENDER_FIRST);
    if (!count_read(spec->min, &range->min, err) || !count_read(spec->max, &range->max, err))
        return false;
    if (range->min > range->max)
        return place_error(
            place_of(spec->max.data ? spec->max : spec->min), err,
            "the minimum of %lld replicas is more than the maximum of %lld; change one of them",
            (long long)range->min, (long long)range->max);
    return true;
}

bool horizontal_pod_autoscaler_read(const struct yaml_value *object, struct manifest *manifest,
                                    UNUSED struct manifests *manifests, struct error *err)
{
    struct spec spec = {0};

    manifest->autoscaler.range = (struct replica_range){true, .min = 1};
    if (!yaml_bind(object, "spec", horizontal_fields, &spec, err))
        return false;
    if (!spec.max.data)
        return place_error(object->place, err,
                           "spec.maxReplicas is missing; check its spelling and its indentation");
    return read_spec(&spec, manifest, err);
}

bool scaled_object_read(const struct yaml_value *object, struct manifest *manifest,
                        UNUSED struct manifests *manifests, struct error *err)
{
    const struct yaml_value *pinned = yaml_find(object, KEDA_ANNOTATION "paused-replicas");
    struct replica_range *range = &manifest->autoscaler.range;
    struct spec spec = {.target.kind = SPAN("Deployment")};
    int64_t idle = REPLICAS_UNLIMITED;

    *range = (struct replica_range){true, .max = KEDA_DEFAULT_MAX};
    if (!yaml_bind(object, "spec", scaled_object_fields, &spec, err) ||
        !read_spec(&spec, manifest, err) || !count_read(spec.idle, &idle, err))
        return false;
    range->min = MIN(range->min, idle);
    if (!pinned) {
        range->present =
            !span_is_any_case(yaml_text(yaml_find(object, KEDA_ANNOTATION "paused")), "true");
        return true;
    }
    if (!count_read_value(pinned, &range->min, err))
        return false;
    range->max = range->min;
    return true;
}

/* Two autoscalers fight over the count, which can then be anywhere in either range. */
static void set_range(struct pod_group *group, struct replica_range range)
{
    if (group->range.present) {
        range.min = MIN(range.min, group->range.min);
        range.max = MAX(range.max, group->range.max);
    }
    group->range = range;
    if (!group->replicas_written || group->replicas < range.min || group->replicas > range.max) {
        group->replicas = range.min;
        group->replicas_written = false;
    }
}

static void apply(struct manifests *manifests, const struct manifest *autoscaler)
{
    struct reference reference = autoscaler->autoscaler.target;
    const struct manifest *target =
        manifests_find(manifests, MANIFEST_WORKLOAD, autoscaler->namespace, reference);
    bool scaled = false, contested = false;

    if (!target) {
        warnings_add_short(&manifests->warnings, autoscaler->place,
                           "%s %s scales %.*s %s, which is not in the input for namespace %s",
                           autoscaler->kind.data, QUOTED(autoscaler->name),
                           SPAN_ARGS(reference.kind), QUOTED(reference.name),
                           QUOTED(autoscaler->namespace));
        return;
    }
    ARRAY_EACH (struct pod_group, group, target->workload.groups) {
        if (!group->scalable)
            continue;
        scaled = true;
        contested |= group->range.present;
        set_range(group, autoscaler->autoscaler.range);
    }
    if (contested)
        warnings_add(&manifests->warnings, autoscaler->place,
                     "%.*s %s has another autoscaler too; the range shown covers both",
                     SPAN_ARGS(reference.kind), QUOTED(reference.name));
    if (!scaled && !target->workload.uncounted)
        warnings_add_short(&manifests->warnings, autoscaler->place,
                           "%s %s is not applied, because %.*s is not known to be scalable",
                           autoscaler->kind.data, QUOTED(autoscaler->name),
                           SPAN_ARGS(reference.kind));
}

/* KEDA makes a HorizontalPodAutoscaler for each ScaledObject, and so do some workloads. */
static bool is_made_by_another(const struct manifests *manifests, const struct manifest *autoscaler)
{
    const struct manifest *workload =
        manifests_find(manifests, MANIFEST_WORKLOAD, autoscaler->namespace, autoscaler->owner);

    if (!workload)
        return manifests_find(manifests, MANIFEST_AUTOSCALER, autoscaler->namespace,
                              autoscaler->owner);
    ARRAY_EACH (const struct pod_group, group, workload->workload.groups) {
        if (group->range.present)
            return true;
    }
    return false;
}

void autoscalers_apply(struct manifests *manifests)
{
    ARRAY_EACH (const struct manifest, each, manifests->by_role[MANIFEST_AUTOSCALER]) {
        if (!each->replaced && each->autoscaler.range.present &&
            !is_made_by_another(manifests, each))
            apply(manifests, each);
    }
}

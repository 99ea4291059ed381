#include "manifests/node_pool.h"

enum { REQUIREMENTS_LIMIT = 256 };

static const struct field pool_meta_fields[] = {
    FIELD_MAP("labels", 0, struct node_pool, labels),
    {0},
};

/* A taint is read as a toleration with no operator. startupTaints are left out: they go away, and
 * the pod is then scheduled. */
static const struct field pool_spec_fields[] = {
    FIELD_LIST("requirements", 0, struct node_pool, requirements, struct expression,
               expression_fields),
    FIELD_LIST("taints", 0, struct node_pool, taints, struct toleration, toleration_fields),
    {0},
};

static const struct field pool_fields[] = {
    FIELD_GROUP("metadata", 0, pool_meta_fields),
    FIELD_GROUP("spec", 0, pool_spec_fields),
    {0},
};

bool node_pool_read(const struct yaml_value *object, struct manifest *manifest,
                    UNUSED struct manifests *manifests, struct error *err)
{
    struct node_pool *pool = &manifest->node_pool;
    const struct yaml_value *class = yaml_find(object, "spec.template.spec.nodeClassRef");

    if (!yaml_bind(object, "spec.template", pool_fields, pool, err))
        return false;
    if (pool->labels.count + pool->requirements.count > REQUIREMENTS_LIMIT)
        return place_error(object->place, err, "more than %d labels and requirements",
                           REQUIREMENTS_LIMIT);
    ARRAY_EACH (struct expression, expression, pool->requirements) {
        if (!expression_read(expression, HOLDFAST_LTE, object->place, err))
            return false;
    }
    if (class) {
        pool->node_class.kind = yaml_text(yaml_find(class, "kind"));
        pool->node_class.name = yaml_text(yaml_find(class, "name"));
    }
    return labels_check(pool->labels, err) && tolerations_check(pool->taints, err);
}

bool ec2_node_class_read(const struct yaml_value *object, struct manifest *manifest,
                         UNUSED struct manifests *manifests, UNUSED struct error *err)
{
    struct node_class *class = &manifest->node_class;
    struct span alias = yaml_text(yaml_find(object, "spec.amiSelectorTerms.*.alias"));

    /* An alias is FAMILY@VERSION, and counts only if amiFamily is not set. */
    class->image_family = yaml_text(yaml_find(object, "spec.amiFamily"));
    if (class->image_family.length == 0)
        span_take_piece(&alias, '@', &class->image_family);
    class->capacity_reservations =
        yaml_find(object, "spec.capacityReservationSelectorTerms.*") != NULL;
    return true;
}

bool aks_node_class_read(const struct yaml_value *object, struct manifest *manifest,
                         UNUSED struct manifests *manifests, UNUSED struct error *err)
{
    struct node_class *class = &manifest->node_class;

    class->image_family = yaml_text(yaml_find(object, "spec.imageFamily"));
    if (class->image_family.length == 0)
        class->image_family = SPAN("Ubuntu");
    class->fips = span_is(yaml_text(yaml_find(object, "spec.fipsMode")), "FIPS");
    return true;
}

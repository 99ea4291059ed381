#include "manifests/constraints.h"

#include <string.h>

#include "base/quote.h"
#include "manifests/node_labels.h"
#include "policy/placement.h"

const struct field node_selector_fields[] = {
    FIELD_MAP("nodeSelector", 0, struct scheduling_constraints, node_selector),
    {0},
};

static const struct field constraints_fields[] = {
    FIELD_MAP("nodeSelector", 0, struct scheduling_constraints, node_selector),
    FIELD_LIST("tolerations", 0, struct scheduling_constraints, tolerations, struct toleration,
               toleration_fields),
    FIELD_OBJECT("affinity", 0, struct scheduling_constraints, affinity, affinity_fields),
    {0},
};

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

static MUST_USE bool check_tolerations(struct array tolerations, struct error *err)
{
    ARRAY_EACH (const struct toleration, toleration, tolerations) {
        struct span op = toleration->op, effect = toleration->effect;

        if (op.length > 0 && !span_is(op, "Equal") && !span_is(op, "Exists"))
            return place_error(place_of(op), err, "%s is not an operator; use Equal or Exists",
                               QUOTED(op));
        if (effect.length > 0 && !span_is(effect, "NoSchedule") && !span_is(effect, "NoExecute") &&
            !span_is(effect, "PreferNoSchedule"))
            return place_error(place_of(effect), err,
                               "%s is not an effect; use NoSchedule, PreferNoSchedule or NoExecute",
                               QUOTED(effect));
    }
    return true;
}

static MUST_USE bool read_expression(struct expression *expression, enum holdfast_operator last,
                                     const struct place *object, struct error *err)
{
    struct span name = expression->op, key = expression->key;
    enum holdfast_operator op;

    if (!key.data || !name.data)
        return place_error(key.data ? place_of(key)->parent : object, err,
                           "a requirement needs both a key and an operator");
    if (!expression_operator(expression, &op) || op > last)
        return place_error(place_of(name), err,
                           "%s is not an operator; use In, NotIn, Exists, DoesNotExist, Gt or Lt",
                           QUOTED(name));

    struct holdfast_selector *trial = holdfast_selector_new();
    bool valid = node_labels_require(trial, expression);

    holdfast_selector_free(trial);
    if (!valid)
        return place_error(place_of(name), err, "%s takes %s", name.data,
                           op <= HOLDFAST_NOT_IN           ? "one or more values"
                           : op <= HOLDFAST_DOES_NOT_EXIST ? "no values"
                                                           : "one whole number as its values");
    expression->key = node_label_current(key);
    return true;
}

static MUST_USE bool check_labels(struct array labels, struct error *err)
{
    ARRAY_EACH (const struct pair, label, labels) {
        if (span_contains(label->value, "{{"))
            return place_error(place_of(label->value), err, RENDER_FIRST);
    }
    return true;
}

bool constraints_read(const struct yaml_value *object, const char *path,
                      struct scheduling_constraints *constraints, struct error *err)
{
    if (!yaml_bind(object, path, constraints_fields, constraints, err))
        return false;
    if (constraints->affinity.required.too_large)
        constraints->affinity.terms = (struct array){0};
    ARRAY_EACH (const struct term, term, constraints->affinity.terms) {
        ARRAY_EACH (struct expression, expression, term->expressions) {
            if (!read_expression(expression, HOLDFAST_LT, object->place, err))
                return false;
        }
    }
    return check_labels(constraints->node_selector, err) &&
           check_tolerations(constraints->tolerations, err);
}

bool node_pool_read(const struct yaml_value *object, struct node_pool *pool, struct error *err)
{
    if (!yaml_bind(object, "spec.template", pool_fields, pool, err))
        return false;
    if (pool->labels.count + pool->requirements.count > PLACEMENT_REQUIREMENTS * 2)
        return place_error(object->place, err, "more than %d labels and requirements",
                           PLACEMENT_REQUIREMENTS * 2);
    ARRAY_EACH (struct expression, expression, pool->requirements) {
        if (!read_expression(expression, HOLDFAST_LTE, object->place, err))
            return false;
    }
    return check_labels(pool->labels, err) && check_tolerations(pool->taints, err);
}

static struct array joined(struct array a, struct array b, size_t item_size, struct arena *arena)
{
    size_t count = a.count + b.count;
    char *items = arena_alloc(arena, count * item_size);

    if (a.count > 0)
        memcpy(items, a.items, a.count * item_size);
    if (b.count > 0)
        memcpy(items + a.count * item_size, b.items, b.count * item_size);
    return (struct array){items, count, count};
}

void constraints_merge(struct scheduling_constraints *constraints,
                       const struct scheduling_constraints *more, struct arena *arena)
{
    constraints->node_selector =
        joined(constraints->node_selector, more->node_selector, sizeof(struct pair), arena);
    constraints->tolerations =
        joined(constraints->tolerations, more->tolerations, sizeof(struct toleration), arena);
}

/* The DaemonSet controller adds tolerations for these to every pod. */
static bool is_always_tolerated(const struct taint *taint)
{
    struct span name = taint->key;

    if (!span_take_prefix(&name, "node.kubernetes.io/"))
        return false;
    if (span_is(taint->effect, "NoExecute"))
        return span_is(name, "not-ready") || span_is(name, "unreachable");
    return span_is(name, "disk-pressure") || span_is(name, "memory-pressure") ||
           span_is(name, "pid-pressure") || span_is(name, "unschedulable");
}

static bool is_tolerated(const struct taint *taint, struct array tolerations)
{
    ARRAY_EACH (const struct toleration, toleration, tolerations) {
        if (toleration_matches(toleration, taint))
            return true;
    }
    return span_is(taint->effect, "PreferNoSchedule") || is_always_tolerated(taint);
}

static bool labels_may_match(const struct node_pool *pool,
                             const struct scheduling_constraints *daemon)
{
    SCOPED(arena_free) struct arena arena = {0};
    SCOPED(buffer_free) struct buffer packed = {0};
    struct holdfast_selector *nodes = node_labels_of(pool);
    struct array wanted =
        joined(daemon->node_selector, (struct array){0}, sizeof(struct pair), &arena);

    ARRAY_EACH (struct pair, label, wanted)
        label->key = node_label_current(label->key);

    cut_set cuts = 0;
    struct span placement = affinity_pack(&packed, wanted, &daemon->affinity, &cuts);

    /* Constraints that are too large to pack match every node, so their keys are not looked at. */
    if (placement.length > 0)
        node_labels_exclude_unset(nodes, pool, wanted, &daemon->affinity);

    bool matches = placement_may_match(placement, nodes);

    holdfast_selector_free(nodes);
    return matches;
}

bool node_pool_runs(const struct node_pool *pool, const struct scheduling_constraints *daemon)
{
    ARRAY_EACH (const struct toleration, item, pool->taints) {
        struct taint taint = {item->key, item->value, item->effect, NEVER};

        if (!is_tolerated(&taint, daemon->tolerations))
            return false;
    }
    return labels_may_match(pool, daemon);
}

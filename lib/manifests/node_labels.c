#include "manifests/node_labels.h"

#define POOL_KEY "karpenter.sh/nodepool"

/* What every node gets, with the value where that is known. */
static const struct holdfast_label well_known[] = {
    {"kubernetes.io/arch", NULL},
    {"kubernetes.io/os", NULL},
    {"kubernetes.io/hostname", "(a name that no manifest can know)"},
    {"node.kubernetes.io/instance-type", NULL},
    {"topology.kubernetes.io/region", NULL},
    {"topology.kubernetes.io/zone", NULL},
    {"karpenter.sh/capacity-type", NULL},
    {"karpenter.sh/initialized", "true"},
    {"karpenter.sh/registered", "true"},
    {POOL_KEY, NULL},
};

/* A cloud provider sets these by instance type, so a node may have one or not. */
static const char *const provider_prefixes[] = {"karpenter.k8s.aws/", "topology.k8s.aws/",
                                                "karpenter.azure.com/"};

struct span node_label_current(struct span key)
{
    static const char *const renamed[][2] = {
        {"beta.kubernetes.io/arch", "kubernetes.io/arch"},
        {"beta.kubernetes.io/os", "kubernetes.io/os"},
        {"beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type"},
        {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
        {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    };

    for (size_t i = 0; i < COUNT_OF(renamed); i++) {
        if (span_is(key, renamed[i][0]))
            return span_of(renamed[i][1]);
    }
    return key;
}

bool node_labels_require(struct holdfast_selector *selector, const struct expression *expression)
{
    SCOPED(arena_free) struct arena arena = {0};
    const char **values = arena_alloc(&arena, expression->values.count * sizeof *values);
    enum holdfast_operator op;
    size_t count = 0;

    ARRAY_EACH (const struct span, value, expression->values)
        values[count++] = value->data;
    return expression_operator(expression, &op) &&
           holdfast_selector_require(selector, expression->key.data, op, values, count);
}

/* `value` is NULL for an operator that takes none. */
static void require(struct holdfast_selector *selector, struct span key, const char *op,
                    const char *value)
{
    struct span text = span_of(value);

    node_labels_require(selector,
                        &(struct expression){key, span_of(op), {&text, value != NULL, 1}});
}

struct holdfast_selector *node_labels_of(const struct node_pool *pool)
{
    struct holdfast_selector *nodes = holdfast_selector_new();

    for (size_t i = 0; i < COUNT_OF(well_known); i++)
        require(nodes, span_of(well_known[i].key), well_known[i].value ? "In" : "Exists",
                well_known[i].value);
    require(nodes, SPAN(POOL_KEY), "In", pool->name.data);
    ARRAY_EACH (const struct pair, label, pool->labels)
        require(nodes, node_label_current(label->key), "In",
                label->value.data ? label->value.data : "");
    ARRAY_EACH (const struct expression, requirement, pool->requirements)
        node_labels_require(nodes, requirement);
    return nodes;
}

static void exclude_if_unset(struct holdfast_selector *nodes, const struct node_pool *pool,
                             struct span key)
{
    bool found = false;

    for (size_t i = 0; i < COUNT_OF(well_known); i++)
        found |= span_is(key, well_known[i].key);
    for (size_t i = 0; i < COUNT_OF(provider_prefixes); i++)
        found |= span_starts_with(key, provider_prefixes[i]);
    ARRAY_EACH (const struct pair, label, pool->labels)
        found |= span_equal(key, label->key);
    ARRAY_EACH (const struct expression, requirement, pool->requirements)
        found |= span_equal(key, requirement->key);
    if (!found)
        require(nodes, key, "DoesNotExist", NULL);
}

void node_labels_exclude_unset(struct holdfast_selector *nodes, const struct node_pool *pool,
                               struct array node_selector, const struct node_affinity *affinity)
{
    ARRAY_EACH (const struct pair, label, node_selector)
        exclude_if_unset(nodes, pool, label->key);
    ARRAY_EACH (const struct term, term, affinity->terms) {
        ARRAY_EACH (const struct expression, expression, term->expressions)
            exclude_if_unset(nodes, pool, expression->key);
    }
}

#include "ledger/selection.h"

static bool may_select_nothing(const struct policy *policy)
{
    return policy->on && !policy->expired && policy_has_selectors(policy);
}

bool selects_no_pod(const struct namespace_record *record, const struct policy *policy)
{
    SCOPED(buffer_free) struct buffer labels = {0}, node_buffer = {0};

    if (!may_select_nothing(policy))
        return false;
    TABLE_EACH (const struct pod, pod, &record->pods) {
        struct selector_inputs inputs =
            selector_inputs_load(&pod->inputs, policy->pods ? &labels : NULL);
        struct pod_site site = {.is_known = pod->node && pod->node->known};

        inputs.placement = (struct span){0}; /* a tenant can make matching it costly */
        if (site.is_known && policy->nodes)
            site.labels = node_labels(pod->node, &node_buffer);
        if (policy_may_select(policy, &pod->facts, &inputs, &site))
            return false;
    }
    return record->pods.count > 0;
}

enum selection selection_of(const struct ledger *ledger, const struct policy_record *policy,
                            size_t *cost)
{
    enum selection selection = SELECTS_PODS;

    if (policy->namespaces == 0)
        return SELECTS_NO_NAMESPACE;
    if (policy->pods > 0 || !may_select_nothing(&policy->policy.policy))
        return SELECTS_PODS;
    TABLE_EACH (const struct namespace_record, record, &ledger->namespaces) {
        if (record->pods.count == 0 || !namespace_is_covered_by(record, &policy->policy))
            continue;
        *cost += record->pods.count;
        if (!selects_no_pod(record, &policy->policy.policy))
            return SELECTS_PODS;
        selection = SELECTS_NO_POD;
    }
    return selection;
}

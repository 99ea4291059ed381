#include "ledger/risks.h"

static const struct {
    const char *name;
    enum count count;
} risks[RISK_COUNT] = {
    [RISK_SPOT] = {"Spot", COUNT_ON_SPOT},
    [RISK_NODE_DELETING] = {"NodeDeleting", COUNT_NODE_DELETING},
    [RISK_TOLERATES_DISRUPTION] = {"ToleratesDisruption", COUNT_TOLERATES_DISRUPTION},
    [RISK_EXPENDABLE] = {"Expendable", COUNT_EXPENDABLE},
};

count_set risk_counts(const struct settings *settings, const struct pod_facts *pod,
                      const struct node *node)
{
    bool karpenter = settings->autoscalers & KEY_OF(KARPENTER);
    bool cluster_autoscaler = settings->autoscalers & KEY_OF(CLUSTER_AUTOSCALER);

    return count_if(node && node->spot, COUNT_ON_SPOT) |
           count_if(node && node_is_going(node), COUNT_NODE_DELETING) |
           count_if(karpenter && pod->tolerates_disruption, COUNT_TOLERATES_DISRUPTION) |
           count_if(cluster_autoscaler && pod->expendable, COUNT_EXPENDABLE);
}

const char *risk_name(enum risk risk)
{
    return risks[risk].name;
}

bool pod_has_risk(const struct pod *pod, enum risk risk)
{
    return counts_include(pod->counts, risks[risk].count);
}

int64_t pods_at_risk(const struct totals *totals, enum risk risk)
{
    return totals->counts[risks[risk].count];
}

/* Karpenter deletes a pod early enough to give it its whole grace period. It never drains one that
 * tolerates its taint, so that one ends with the node, at the deadline or sooner. */
millis pod_evict_at(const struct pod *pod)
{
    if (!pod_has_risk(pod, RISK_NODE_DELETING) || pod->node->claim.deadline == NEVER)
        return NEVER;

    millis deadline = pod->node->claim.deadline;

    if (pod->facts.tolerates_disruption)
        return deadline;
    return deadline - selector_inputs_load(&pod->inputs, NULL).grace_period;
}

#include "ledger/decide.h"

#include "ledger/risks.h"
#include "policy/placement.h"

static void add_charge(struct ledger *ledger, struct namespace_record *record, struct charge charge,
                       int sign)
{
    totals_apply(&record->totals, shared_span(charge.requests), charge.counts, sign);
    if (charge.node)
        totals_apply(&charge.node->totals, shared_span(charge.requests), charge.counts, sign);
    if (!charge.node || !counts_include(charge.counts, COUNT_PINS_NODE))
        return;

    struct namespace_record *neighbour =
        node_pin(charge.node, record, counts_include(charge.counts, COUNT_PROTECTED), sign);

    if (neighbour)
        LEDGER_NOTIFY(ledger, namespace_changed, neighbour);
}

void ledger_recount(struct ledger *ledger, struct pod *pod, struct charge charge)
{
    struct charge old = {pod->requests, pod->node, pod->counts};

    if (charge.requests == old.requests && charge.node == old.node && charge.counts == old.counts)
        return;

    /* Adding first keeps the rows and the pin that both have. */
    add_charge(ledger, pod->namespace, charge, 1);
    add_charge(ledger, pod->namespace, old, -1);
    pod->requests = charge.requests;
    pod->node = charge.node;
    pod->counts = charge.counts;
    if (charge.node != old.node || old.counts == 0 || charge.counts == 0) {
        ring_remove(&pod->on_node);
        if (charge.counts != 0)
            ring_add(charge.node ? &charge.node->pods : &ledger->pending, &pod->on_node);
        if (old.node)
            node_close_if_unused(ledger, old.node);
    }
    LEDGER_NOTIFY(ledger, namespace_changed, pod->namespace);
}

static count_set node_counts(const struct ledger *ledger, const struct pod *pod,
                             struct span placement, const struct node *node)
{
    const struct holdfast_selector *spot = ledger->settings->spot;
    const struct verdict *verdict = &pod->verdict;

    if (!node)
        return count_if(verdict->protected && spot && placement_may_match(placement, spot),
                        COUNT_MAY_SPOT);
    return count_if(verdict->pinning && (node->known || !ledger->nodes_known), COUNT_PINS_NODE);
}

void ledger_decide(struct ledger *ledger, struct pod *pod, struct charge charge, enum cause cause,
                   const struct pod_annotations *before)
{
    const struct policy *policy = pod->namespace->in_scope ? &pod->namespace->policy : NULL;
    struct selector_inputs inputs =
        selector_inputs_load(&pod->inputs, policy && policy->pods ? &ledger->scratch : NULL);
    millis revisit;
    struct pod_site site = {0};
    bool expired_by_edit = pod->verdict.ran_out ? pod->expired_by_edit && cause != CAUSE_TIME_PASSED
                                                : cause == CAUSE_POLICY_EDITED;

    if (charge.node)
        site = (struct pod_site){.is_known = charge.node->known, .is_unsure = !ledger->nodes_known};
    if (site.is_known && policy && policy->nodes)
        site.labels = node_labels(charge.node, &ledger->node_scratch);
    pod->verdict =
        verdict_for(ledger->settings, policy, &pod->facts, &inputs, &site, ledger->now, &revisit);
    pod->expired_by_edit = expired_by_edit && pod->verdict.ran_out;
    heap_set(&ledger->pod_revisits, &pod->revisit, revisit);
    charge.counts = counts_of(ledger->settings, &pod->facts, &pod->verdict) |
                    node_counts(ledger, pod, inputs.placement, charge.node);
    if (pod->verdict.protected)
        charge.counts |= risk_counts(ledger->settings, &pod->facts, charge.node);
    ledger_recount(ledger, pod, charge);
    LEDGER_NOTIFY(ledger, pod_changed, pod, before);
}

void ledger_decide_pod(struct ledger *ledger, struct pod *pod, enum cause cause)
{
    ledger_decide(ledger, pod, (struct charge){pod->requests, pod->node, 0}, cause,
                  &pod->facts.annotations);
}

void ledger_decide_namespace(struct ledger *ledger, struct namespace_record *record,
                             enum cause cause)
{
    heap_set(&ledger->namespace_revisits, &record->revisit,
             policy_advance(&record->policy, ledger->now));
    TABLE_EACH (struct pod, pod, &record->pods)
        ledger_decide_pod(ledger, pod, cause);
    LEDGER_NOTIFY(ledger, namespace_changed, record);
}

void ledger_decide_all(struct ledger *ledger)
{
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces)
        ledger_decide_namespace(ledger, record, CAUSE_OTHER);
}

void ledger_decide_node(struct ledger *ledger, struct node *node)
{
    RING_EACH (link, node->pods)
        ledger_decide_pod(ledger, OWNER_OF(link, struct pod, on_node), CAUSE_OTHER);
    LEDGER_NOTIFY(ledger, node_changed, node);
}

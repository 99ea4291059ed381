#include "ledger/ledger.h"

#include "ledger/ledger_parts.h"
#include "policy/placement.h"
#include "resources/labels.h"

static void ignore_decision(struct ledger_observer *observer UNUSED, struct pod *pod UNUSED,
                            const struct pod_annotations *before UNUSED)
{
}

static void ignore_pod(struct ledger_observer *observer UNUSED, struct pod *pod UNUSED)
{
}

static void ignore_namespace(struct ledger_observer *observer UNUSED,
                             struct namespace_record *record UNUSED)
{
}

void ledger_init(struct ledger *ledger, const struct settings *settings,
                 struct ledger_observer *observer)
{
    static struct ledger_observer nobody = {ignore_decision, ignore_pod, ignore_namespace,
                                            ignore_namespace};

    *ledger = (struct ledger){.settings = settings, .observer = observer ? observer : &nobody};
}

struct namespace_record *ledger_find(const struct ledger *ledger, struct span name)
{
    return TABLE_FIND(&ledger->namespaces, struct namespace_record, name);
}

struct namespace_record *ledger_retain(struct ledger *ledger, struct span name)
{
    struct namespace_record *record = ledger_find(ledger, name);

    if (!record) {
        record = TABLE_ADD(&ledger->namespaces, struct namespace_record, name);
        policy_advance(&record->policy, ledger->now);
    }
    record->references++;
    return record;
}

static void close_namespace(struct ledger *ledger, struct namespace_record *record)
{
    ledger->observer->namespace_closing(ledger->observer, record);
    heap_set(&ledger->namespace_revisits, &record->revisit, NEVER);
    policy_free(&record->policy);
    totals_free(&record->totals);
    table_free(&record->pods);
    TABLE_REMOVE(&ledger->namespaces, record);
}

void ledger_release(struct ledger *ledger, struct namespace_record *record)
{
    if (--record->references == 0)
        close_namespace(ledger, record);
}

/* What a pod adds to the sums. */
struct charge {
    struct shared *requests;
    struct node *node;
    count_set counts;
};

static void book(struct ledger *ledger, struct namespace_record *record, struct charge charge,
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
        ledger->observer->namespace_changed(ledger->observer, neighbour);
}

/* Replaces the pod's charge. The caller sees to the pool's references. */
static void recount(struct ledger *ledger, struct pod *pod, struct charge charge)
{
    struct charge old = {pod->requests, pod->node, pod->counts};

    if (charge.requests == old.requests && charge.node == old.node && charge.counts == old.counts)
        return;

    /* Adding first keeps the rows and the pin that both have. */
    book(ledger, pod->namespace, charge, 1);
    book(ledger, pod->namespace, old, -1);
    pod->requests = charge.requests;
    pod->node = charge.node;
    pod->counts = charge.counts;
    if (charge.node != old.node) {
        ring_remove(&pod->on_node);
        if (charge.node)
            ring_add(&charge.node->pods, &pod->on_node);
        if (old.node)
            ledger_tidy_node(ledger, old.node);
    }
    ledger->observer->namespace_changed(ledger->observer, pod->namespace);
}

static count_set node_counts(const struct ledger *ledger, const struct pod *pod,
                             struct span placement, const struct node *node)
{
    const struct holdfast_selector *spot = ledger->settings->spot;
    const struct verdict *verdict = &pod->verdict;

    if (!node)
        return count_if(verdict->protected && spot && placement_may_match(placement, spot),
                        COUNT_MAY_SPOT);
    return count_if(verdict->pinning && (node->known || !ledger->nodes_known), COUNT_PINS_NODE) |
           count_if(verdict->protected && node->spot, COUNT_ON_SPOT);
}

/* `charge` has the pod's requests and node, which may be new. */
static void decide(struct ledger *ledger, struct pod *pod, struct charge charge, enum cause cause,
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
    recount(ledger, pod, charge);
    ledger->observer->pod_decided(ledger->observer, pod, before);
}

void ledger_decide_pod(struct ledger *ledger, struct pod *pod, enum cause cause)
{
    decide(ledger, pod, (struct charge){pod->requests, pod->node, 0}, cause,
           &pod->facts.annotations);
}

static void decide_namespace(struct ledger *ledger, struct namespace_record *record,
                             enum cause cause)
{
    heap_set(&ledger->namespace_revisits, &record->revisit,
             policy_advance(&record->policy, ledger->now));
    TABLE_EACH (struct pod, pod, &record->pods)
        ledger_decide_pod(ledger, pod, cause);
    ledger->observer->namespace_changed(ledger->observer, record);
}

void ledger_decide_all(struct ledger *ledger)
{
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces)
        decide_namespace(ledger, record, CAUSE_OTHER);
}

void ledger_advance(struct ledger *ledger, millis now)
{
    bool went_back = now < ledger->now;

    ledger->now = now;
    if (went_back)
        ledger_decide_all(ledger); /* what had run out is in no heap, and may be running again */
    for (struct heap_handle *due; (due = heap_pop(&ledger->namespace_revisits, now));)
        decide_namespace(ledger, OWNER_OF(due, struct namespace_record, revisit),
                         CAUSE_TIME_PASSED);
    for (struct heap_handle *due; (due = heap_pop(&ledger->pod_revisits, now));)
        ledger_decide_pod(ledger, OWNER_OF(due, struct pod, revisit), CAUSE_TIME_PASSED);
}

void ledger_note_edit(struct namespace_record *record)
{
    TABLE_EACH (struct pod, pod, &record->pods)
        pod->expired_by_edit = pod->verdict.ran_out && pod->verdict.reason != REASON_MAX_HOLD;
}

millis ledger_next_change(const struct ledger *ledger)
{
    return MIN(heap_next(&ledger->pod_revisits), heap_next(&ledger->namespace_revisits));
}

static struct pod *find_pod(const struct ledger *ledger, struct span namespace, struct span name)
{
    struct namespace_record *record = ledger_find(ledger, namespace);

    return record ? TABLE_FIND(&record->pods, struct pod, name) : NULL;
}

static struct pod *open_pod(struct ledger *ledger, const struct pod_view *view)
{
    struct namespace_record *record = ledger_retain(ledger, view->namespace);
    struct pod *pod = TABLE_ADD(&record->pods, struct pod, view->name);

    pod->namespace = record;
    return pod;
}

static void close_pod(struct ledger *ledger, struct pod *pod)
{
    struct namespace_record *record = pod->namespace;
    struct shared *requests = pod->requests;

    ledger->observer->pod_closing(ledger->observer, pod);
    heap_set(&ledger->pod_revisits, &pod->revisit, NEVER);
    recount(ledger, pod, (struct charge){0});
    pool_put(&ledger->pool, requests);
    selector_inputs_free(&pod->inputs, &ledger->pool);
    TABLE_REMOVE(&record->pods, pod);
    ledger_release(ledger, record);
}

void ledger_put_pod(struct ledger *ledger, const struct pod_view *view)
{
    struct pod *pod = find_pod(ledger, view->namespace, view->name);

    if (pod && (view->finished || !uid_equal(&pod->facts.uid, &view->facts.uid))) {
        close_pod(ledger, pod);
        pod = NULL;
    }
    if (view->finished)
        return;

    bool is_new = !pod;

    if (is_new)
        pod = open_pod(ledger, view);

    struct pod_annotations before = pod->facts.annotations;
    struct shared *old_requests = pod->requests;

    pod->facts = view->facts;
    pod->listed = true;
    selector_inputs_store(&pod->inputs, view->inputs, &ledger->pool, &ledger->scratch);
    buffer_clear(&ledger->scratch);
    requests_pack(&ledger->scratch, view->requests);

    struct charge charge = {
        .requests = pool_get(&ledger->pool, buffer_span(&ledger->scratch)),
        .node = view->node.length > 0 ? ledger_open_node(ledger, view->node) : NULL,
    };

    decide(ledger, pod, charge, CAUSE_OTHER, is_new ? NULL : &before);
    pool_put(&ledger->pool, old_requests);
}

void ledger_drop_pod(struct ledger *ledger, struct span namespace, struct span name)
{
    struct pod *pod = find_pod(ledger, namespace, name);

    if (pod)
        close_pod(ledger, pod);
}

void ledger_suppose_written(struct ledger *ledger, struct pod *pod)
{
    if (pod->verdict.action == ACTION_KEEP)
        return;
    set_held_keys(&pod->facts.annotations, pod->verdict.keys);
    ledger_decide_pod(ledger, pod, CAUSE_OTHER);
}

void ledger_put_namespace(struct ledger *ledger, const struct namespace_view *view)
{
    const struct holdfast_selector *scope = ledger->settings->scope;
    struct namespace_record *record = ledger_find(ledger, view->name);
    bool in_scope = !scope || labels_match(view->labels, scope);
    uint64_t fingerprint = policy_fingerprint(view);
    bool known = record && record->known;

    if (!known)
        record = ledger_retain(ledger, view->name);
    record->resource_version = view->resource_version;
    record->generation = ledger->namespace_generation;
    if (known && fingerprint == record->fingerprint && in_scope == record->in_scope &&
        view->terminating == record->terminating)
        return;

    policy_free(&record->policy);
    record->policy = policy_read(view);
    record->fingerprint = fingerprint;
    record->known = true;
    record->in_scope = in_scope;
    record->terminating = view->terminating;
    decide_namespace(ledger, record, known ? CAUSE_POLICY_EDITED : CAUSE_OTHER);
}

static void forget_namespace(struct ledger *ledger, struct namespace_record *record)
{
    record->known = record->in_scope = false;
    policy_free(&record->policy);
    decide_namespace(ledger, record, CAUSE_OTHER);
    ledger_release(ledger, record);
}

void ledger_drop_namespace(struct ledger *ledger, struct span name)
{
    struct namespace_record *record = ledger_find(ledger, name);

    if (record && record->known)
        forget_namespace(ledger, record);
}

void ledger_begin_pods(struct ledger *ledger)
{
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces) {
        TABLE_EACH (struct pod, pod, &record->pods)
            pod->listed = false;
    }
}

void ledger_sweep_pods(struct ledger *ledger)
{
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces) {
        record->references++; /* its last pod must not take it away during the loop */
        TABLE_EACH (struct pod, pod, &record->pods) {
            if (!pod->listed)
                close_pod(ledger, pod);
        }
        ledger_release(ledger, record);
    }
}

void ledger_begin_namespaces(struct ledger *ledger)
{
    ledger->namespace_generation++;
}

void ledger_sweep_namespaces(struct ledger *ledger)
{
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces) {
        if (record->known && record->generation != ledger->namespace_generation)
            forget_namespace(ledger, record);
    }
}

void ledger_free(struct ledger *ledger)
{
    ledger_begin_pods(ledger);
    ledger_sweep_pods(ledger);
    ledger_begin_nodes(ledger);
    ledger_sweep_nodes(ledger);
    table_free(&ledger->nodes);
    TABLE_EACH (struct namespace_record, record, &ledger->namespaces)
        close_namespace(ledger, record);
    table_free(&ledger->namespaces);
    pool_free(&ledger->pool);
    heap_free(&ledger->pod_revisits);
    heap_free(&ledger->namespace_revisits);
    buffer_free(&ledger->scratch);
    buffer_free(&ledger->node_scratch);
}

#include "core/ledger.h"

#include "core/labels.h"
#include "core/ledger_parts.h"
#include "core/placement.h"

static void ignore_decision(struct ledger_observer *observer UNUSED, struct pod *pod UNUSED,
                            const struct marks *before UNUSED)
{
}

static void ignore_pod(struct ledger_observer *observer UNUSED, struct pod *pod UNUSED)
{
}

static void ignore_account(struct ledger_observer *observer UNUSED, struct account *account UNUSED)
{
}

void ledger_init(struct ledger *ledger, const struct settings *settings,
                 struct ledger_observer *observer)
{
    static struct ledger_observer nobody = {ignore_decision, ignore_pod, ignore_account,
                                            ignore_account};

    *ledger = (struct ledger){.settings = settings, .observer = observer ? observer : &nobody};
}

struct account *ledger_find(const struct ledger *ledger, struct span name)
{
    return TABLE_FIND(&ledger->accounts, struct account, name);
}

struct account *ledger_retain(struct ledger *ledger, struct span name)
{
    struct account *account = ledger_find(ledger, name);

    if (!account) {
        account = TABLE_ADD(&ledger->accounts, struct account, name);
        policy_advance(&account->policy, ledger->now);
    }
    account->references++;
    return account;
}

static void close_account(struct ledger *ledger, struct account *account)
{
    ledger->observer->account_closing(ledger->observer, account);
    heap_set(&ledger->account_revisits, &account->revisit, NEVER);
    policy_free(&account->policy);
    tally_free(&account->tally);
    table_free(&account->pods);
    TABLE_REMOVE(&ledger->accounts, account);
}

void ledger_release(struct ledger *ledger, struct account *account)
{
    if (--account->references == 0)
        close_account(ledger, account);
}

/* What a pod adds to the sums. */
struct charge {
    struct shared *requests;
    struct node *node;
    count_set counts;
};

static void book(struct ledger *ledger, struct account *account, struct charge charge, int sign)
{
    tally_apply(&account->tally, shared_span(charge.requests), charge.counts, sign);
    if (charge.node)
        tally_apply(&charge.node->tally, shared_span(charge.requests), charge.counts, sign);
    if (!charge.node || !counts_include(charge.counts, COUNT_PINS_NODE))
        return;

    struct account *neighbour =
        node_pin(charge.node, account, counts_include(charge.counts, COUNT_PROTECTED), sign);

    if (neighbour)
        ledger->observer->account_changed(ledger->observer, neighbour);
}

/* Replaces the pod's charge. The caller sees to the pool's references. */
static void recount(struct ledger *ledger, struct pod *pod, struct charge charge)
{
    struct charge old = {pod->requests, pod->node, pod->counts};

    if (charge.requests == old.requests && charge.node == old.node && charge.counts == old.counts)
        return;

    /* Adding first keeps the rows and the pin that both have. */
    book(ledger, pod->account, charge, 1);
    book(ledger, pod->account, old, -1);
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
    ledger->observer->account_changed(ledger->observer, pod->account);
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
                   const struct marks *before)
{
    const struct policy *policy = pod->account->in_scope ? &pod->account->policy : NULL;
    struct pod_traits traits =
        traits_recall(&pod->traits, policy && policy->pods ? &ledger->scratch : NULL);
    millis revisit;
    struct pod_site site = {0};
    bool cut_short = pod->verdict.ran_out ? pod->cut_short && cause != CAUSE_TIME_PASSED
                                          : cause == CAUSE_POLICY_EDITED;

    if (charge.node)
        site = (struct pod_site){.is_known = charge.node->known, .is_unsure = !ledger->nodes_known};
    if (site.is_known && policy && policy->nodes)
        site.labels = node_labels(charge.node, &ledger->node_scratch);
    pod->verdict =
        verdict_for(ledger->settings, policy, &pod->facts, &traits, &site, ledger->now, &revisit);
    pod->cut_short = cut_short && pod->verdict.ran_out;
    heap_set(&ledger->pod_revisits, &pod->revisit, revisit);
    charge.counts = counts_of(ledger->settings, &pod->facts, &pod->verdict) |
                    node_counts(ledger, pod, traits.placement, charge.node);
    recount(ledger, pod, charge);
    ledger->observer->pod_decided(ledger->observer, pod, before);
}

void ledger_decide_pod(struct ledger *ledger, struct pod *pod, enum cause cause)
{
    decide(ledger, pod, (struct charge){pod->requests, pod->node, 0}, cause, &pod->facts.marks);
}

static void decide_account(struct ledger *ledger, struct account *account, enum cause cause)
{
    heap_set(&ledger->account_revisits, &account->revisit,
             policy_advance(&account->policy, ledger->now));
    TABLE_EACH (struct pod, pod, &account->pods)
        ledger_decide_pod(ledger, pod, cause);
    ledger->observer->account_changed(ledger->observer, account);
}

void ledger_decide_all(struct ledger *ledger)
{
    TABLE_EACH (struct account, account, &ledger->accounts)
        decide_account(ledger, account, CAUSE_OTHER);
}

void ledger_advance(struct ledger *ledger, millis now)
{
    bool went_back = now < ledger->now;

    ledger->now = now;
    if (went_back)
        ledger_decide_all(ledger); /* what had run out is in no heap, and may be running again */
    for (struct heap_handle *due; (due = heap_pop(&ledger->account_revisits, now));)
        decide_account(ledger, OWNER_OF(due, struct account, revisit), CAUSE_TIME_PASSED);
    for (struct heap_handle *due; (due = heap_pop(&ledger->pod_revisits, now));)
        ledger_decide_pod(ledger, OWNER_OF(due, struct pod, revisit), CAUSE_TIME_PASSED);
}

void ledger_note_edit(struct account *account)
{
    TABLE_EACH (struct pod, pod, &account->pods)
        pod->cut_short = pod->verdict.ran_out && pod->verdict.reason != REASON_MAX_HOLD;
}

millis ledger_next_change(const struct ledger *ledger)
{
    return MIN(heap_next(&ledger->pod_revisits), heap_next(&ledger->account_revisits));
}

static struct pod *find_pod(const struct ledger *ledger, struct span namespace, struct span name)
{
    struct account *account = ledger_find(ledger, namespace);

    return account ? TABLE_FIND(&account->pods, struct pod, name) : NULL;
}

static struct pod *open_pod(struct ledger *ledger, const struct pod_view *view)
{
    struct account *account = ledger_retain(ledger, view->namespace);
    struct pod *pod = TABLE_ADD(&account->pods, struct pod, view->name);

    pod->account = account;
    return pod;
}

static void close_pod(struct ledger *ledger, struct pod *pod)
{
    struct account *account = pod->account;
    struct shared *requests = pod->requests;

    ledger->observer->pod_closing(ledger->observer, pod);
    heap_set(&ledger->pod_revisits, &pod->revisit, NEVER);
    recount(ledger, pod, (struct charge){0});
    pool_put(&ledger->pool, requests);
    traits_free(&pod->traits, &ledger->pool);
    TABLE_REMOVE(&account->pods, pod);
    ledger_release(ledger, account);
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

    struct marks before = pod->facts.marks;
    struct shared *old_requests = pod->requests;

    pod->facts = view->facts;
    pod->listed = true;
    traits_keep(&pod->traits, view->traits, &ledger->pool, &ledger->scratch);
    buffer_clear(&ledger->scratch);
    tally_pack(&ledger->scratch, view->requests);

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
    marks_set_held(&pod->facts.marks, pod->verdict.keys);
    ledger_decide_pod(ledger, pod, CAUSE_OTHER);
}

void ledger_put_namespace(struct ledger *ledger, const struct namespace_view *view)
{
    const struct holdfast_selector *scope = ledger->settings->scope;
    struct account *account = ledger_find(ledger, view->name);
    bool in_scope = !scope || labels_match(view->labels, scope);
    uint64_t fingerprint = policy_fingerprint(view);
    bool known = account && account->known;

    if (!known)
        account = ledger_retain(ledger, view->name);
    account->version = view->version;
    account->generation = ledger->account_generation;
    if (known && fingerprint == account->fingerprint && in_scope == account->in_scope &&
        view->terminating == account->terminating)
        return;

    policy_free(&account->policy);
    account->policy = policy_read(view);
    account->fingerprint = fingerprint;
    account->known = true;
    account->in_scope = in_scope;
    account->terminating = view->terminating;
    decide_account(ledger, account, known ? CAUSE_POLICY_EDITED : CAUSE_OTHER);
}

static void forget_namespace(struct ledger *ledger, struct account *account)
{
    account->known = account->in_scope = false;
    policy_free(&account->policy);
    decide_account(ledger, account, CAUSE_OTHER);
    ledger_release(ledger, account);
}

void ledger_drop_namespace(struct ledger *ledger, struct span name)
{
    struct account *account = ledger_find(ledger, name);

    if (account && account->known)
        forget_namespace(ledger, account);
}

void ledger_begin_pods(struct ledger *ledger)
{
    TABLE_EACH (struct account, account, &ledger->accounts) {
        TABLE_EACH (struct pod, pod, &account->pods)
            pod->listed = false;
    }
}

void ledger_sweep_pods(struct ledger *ledger)
{
    TABLE_EACH (struct account, account, &ledger->accounts) {
        account->references++; /* its last pod must not take it away during the loop */
        TABLE_EACH (struct pod, pod, &account->pods) {
            if (!pod->listed)
                close_pod(ledger, pod);
        }
        ledger_release(ledger, account);
    }
}

void ledger_begin_namespaces(struct ledger *ledger)
{
    ledger->account_generation++;
}

void ledger_sweep_namespaces(struct ledger *ledger)
{
    TABLE_EACH (struct account, account, &ledger->accounts) {
        if (account->known && account->generation != ledger->account_generation)
            forget_namespace(ledger, account);
    }
}

void ledger_free(struct ledger *ledger)
{
    ledger_begin_pods(ledger);
    ledger_sweep_pods(ledger);
    ledger_begin_nodes(ledger);
    ledger_sweep_nodes(ledger);
    table_free(&ledger->nodes);
    TABLE_EACH (struct account, account, &ledger->accounts)
        close_account(ledger, account);
    table_free(&ledger->accounts);
    pool_free(&ledger->pool);
    heap_free(&ledger->pod_revisits);
    heap_free(&ledger->account_revisits);
    buffer_free(&ledger->scratch);
    buffer_free(&ledger->node_scratch);
}

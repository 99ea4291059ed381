#include "core/ledger.h"

#include <string.h>

#include "core/labels.h"

void ledger_init(struct ledger *ledger, const struct settings *settings,
                 struct ledger_observer *observer)
{
    *ledger = (struct ledger){.settings = settings, .observer = observer};
}

struct account *ledger_find(const struct ledger *ledger, struct span name)
{
    return TABLE_FIND(&ledger->accounts, struct account, name);
}

struct account *ledger_retain(struct ledger *ledger, struct span name)
{
    struct account *account = ledger_find(ledger, name);

    if (!account)
        account = TABLE_ADD(&ledger->accounts, struct account, name);
    account->references++;
    return account;
}

static void close_account(struct ledger *ledger, struct account *account)
{
    ledger->observer->account_closing(ledger->observer, account);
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

/* Changes what the pod adds to its account's sums. The caller sees to the pool's references. */
static void recount(struct ledger *ledger, struct pod *pod, struct shared *requests,
                    count_set counts)
{
    struct account *account = pod->account;

    if (requests == pod->requests && counts == pod->counts)
        return;

    /* Adding first keeps the rows that both have. */
    tally_apply(&account->tally, shared_span(requests), counts, 1);
    tally_apply(&account->tally, shared_span(pod->requests), pod->counts, -1);
    pod->requests = requests;
    pod->counts = counts;
    ledger->observer->account_changed(ledger->observer, account);
}

static void decide(struct ledger *ledger, struct pod *pod, struct shared *requests,
                   enum cause cause, const struct marks *before)
{
    const struct policy *policy = pod->account->in_scope ? &pod->account->policy : NULL;

    pod->verdict = verdict_for(ledger->settings, policy, &pod->facts, ledger->now);
    heap_set(&ledger->revisits, &pod->revisit, pod->verdict.revisit);
    recount(ledger, pod, requests, counts_of(&pod->facts, &pod->verdict));
    ledger->observer->pod_decided(ledger->observer, pod, cause, before);
}

static void decide_again(struct ledger *ledger, struct pod *pod, enum cause cause)
{
    decide(ledger, pod, pod->requests, cause, &pod->facts.marks);
}

static void decide_account(struct ledger *ledger, struct account *account, enum cause cause)
{
    TABLE_EACH (struct pod, pod, &account->pods)
        decide_again(ledger, pod, cause);
    ledger->observer->account_changed(ledger->observer, account);
}

void ledger_advance(struct ledger *ledger, millis now)
{
    bool went_back = now < ledger->now;

    ledger->now = now;
    if (went_back) {
        /* What had run out is in no heap, and may be running again. */
        TABLE_EACH (struct account, account, &ledger->accounts)
            decide_account(ledger, account, CAUSE_CLOCK);
    }
    for (struct heap_handle *due; (due = heap_pop(&ledger->revisits, now));)
        decide_again(ledger, OWNER_OF(due, struct pod, revisit), CAUSE_CLOCK);
}

millis ledger_next_change(const struct ledger *ledger)
{
    return heap_next(&ledger->revisits);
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
    heap_set(&ledger->revisits, &pod->revisit, NEVER);
    recount(ledger, pod, NULL, 0);
    pool_put(&ledger->pool, requests);
    TABLE_REMOVE(&account->pods, pod);
    ledger_release(ledger, account);
}

void ledger_put_pod(struct ledger *ledger, const struct pod_view *view)
{
    struct pod *pod = find_pod(ledger, view->namespace, view->name);

    if (pod && (view->finished || strcmp(pod->facts.uid, view->facts.uid) != 0)) {
        close_pod(ledger, pod);
        pod = NULL;
    }
    if (view->finished)
        return;

    enum cause cause = pod ? CAUSE_POD_CHANGED : CAUSE_NEW_POD;

    if (!pod)
        pod = open_pod(ledger, view);

    struct marks before = pod->facts.marks;
    struct shared *old_requests = pod->requests;

    pod->facts = view->facts;
    pod->generation = ledger->pod_generation;
    buffer_clear(&ledger->scratch);
    tally_pack(&ledger->scratch, view->requests);
    decide(ledger, pod, pool_get(&ledger->pool, buffer_span(&ledger->scratch)), cause, &before);
    pool_put(&ledger->pool, old_requests);
}

void ledger_drop_pod(struct ledger *ledger, struct span namespace, struct span name)
{
    struct pod *pod = find_pod(ledger, namespace, name);

    if (pod)
        close_pod(ledger, pod);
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
    decide_account(ledger, account, known ? CAUSE_NAMESPACE_EDITED : CAUSE_NAMESPACE_SEEN);
}

static void forget_namespace(struct ledger *ledger, struct account *account)
{
    account->known = account->in_scope = false;
    policy_free(&account->policy);
    decide_account(ledger, account, CAUSE_NAMESPACE_SEEN);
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
    ledger->pod_generation++;
}

void ledger_sweep_pods(struct ledger *ledger)
{
    TABLE_EACH (struct account, account, &ledger->accounts) {
        account->references++; /* its last pod must not take it away during the loop */
        TABLE_EACH (struct pod, pod, &account->pods) {
            if (pod->generation != ledger->pod_generation)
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
    TABLE_EACH (struct account, account, &ledger->accounts)
        close_account(ledger, account);
    table_free(&ledger->accounts);
    pool_free(&ledger->pool);
    heap_free(&ledger->revisits);
    buffer_free(&ledger->scratch);
}

#include "reconcile/taint_key.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "objects/node.h"
#include "objects/taint_patch.h"
#include "reconcile/event_outbox.h"

/* The API server gives up on a request after a minute, so one that got no answer is over by then.
 */
#define REQUEST_LIFE (70 * SECOND)

#define CANNOT_WRITE "cannot write to the node"

const struct operation taint_operations[] = {
    {"close", "closed the node", "would close the node", CANNOT_WRITE, "close"},
    {"reopen", "reopened the node", "would reopen the node", CANNOT_WRITE, "reopen"},
    {0},
};

struct taint_key {
    struct key key;
    struct retiring_node *retiring;
    struct retire_verdict wanted, sent;
    bool skipped; /* the writer will not carry this action out */
};

static struct taint_key *taint_key_of(const struct key *key)
{
    return OWNER_OF(key, struct taint_key, key);
}

bool taint_was_sent_lately(const struct retiring_node *retiring)
{
    return retiring->state->clock->now < retiring->closing_until;
}

bool taint_may_be_stored(const struct retiring_node *retiring)
{
    return retiring->closing_version == retiring->node->resource_version &&
           taint_was_sent_lately(retiring);
}

bool taint_key_plans_closing(const struct retiring_node *retiring)
{
    return retiring->key && retiring->key->wanted.action == RETIRE_CLOSE;
}

bool taint_key_is_failing(const struct retiring_node *retiring)
{
    return retiring->key && retiring->key->key.problem &&
           retiring->key->sent.action == RETIRE_REOPEN;
}

static struct result reconcile(struct key *key, struct buffer *body)
{
    struct taint_key *taint_key = taint_key_of(key);
    struct retiring_node *retiring = taint_key->retiring;
    const struct state *state = retiring->state;
    const struct node *node = retiring->node;
    const struct retire_verdict *wanted = &taint_key->wanted;
    struct taint taint =
        retiring_taint(state->options->settings.autoscalers, wanted->reason, state->clock->wall);
    bool closes = wanted->action == RETIRE_CLOSE;

    taint_key->sent = *wanted;
    if (closes) {
        /* From the taint's own time, which can be well after the decision. */
        taint_key->sent.retire_after = state->clock->wall + state->options->settings.retire.timeout;
        retiring->closing_version = node->resource_version;
        retiring->closing_until = NEVER;
    }
    taint_patch_write(body, &node->facts, node->resource_version, node_taints(node),
                      &(struct taint_change){closes ? &taint : NULL, taint_key->sent.retire_after});
    return (struct result){RESULT_SEND, .operation = &taint_operations[!closes],
                           .request = {"PATCH",
                                       {&node_resource, NULL, node->name},
                                       "fieldManager=holdfast",
                                       .content_type = PATCH_CONTENT_TYPE,
                                       .body = buffer_span(body)}};
}

/* Only a refusal proves that the taint was not stored. Even a conflict may come from our own
 * request, sent twice. A success is not believed for ever either: a restore can undo it, and bring
 * the old version of the Node back. */
static void check_reply(struct key *key, const struct meta *meta UNUSED, struct error *err)
{
    struct retiring_node *retiring = taint_key_of(key)->retiring;

    if (err->kind == ERROR_REFUSED)
        retiring->closing_until = 0;
    else if (retiring->closing_until == NEVER)
        retiring->closing_until = retiring->state->clock->now + REQUEST_LIFE;
}

static void note_stored(struct retiring_node *retiring, const struct retire_verdict *verdict)
{
    struct state *state = retiring->state;
    struct uid_text uid = uid_format(&retiring->node->facts.uid);

    if (verdict->action == RETIRE_REOPEN) {
        retiring->memory.reopened_at = state->clock->wall;
        state->retiring.reopenings[verdict->cause]++;
    }
    event_outbox_add(state, event_describe_node(verdict),
                     &(struct event_subject){"Node", retiring->node->name, NULL, uid.text});
}

static void on_turn_ended(struct key *key, enum outcome outcome)
{
    struct taint_key *taint_key = taint_key_of(key);

    if (outcome == OUTCOME_STORED)
        note_stored(taint_key->retiring, &taint_key->sent);

    taint_key->skipped = outcome == OUTCOME_SKIPPED;
    if (outcome == OUTCOME_SKIPPED)
        taint_key->retiring->closing_until = 0;
    if (outcome != OUTCOME_NONE)
        key_enqueue(key, PRIORITY_NORMAL, NEVER);
}

static struct subject subject(const struct key *key)
{
    const struct retire_verdict *sent = &taint_key_of(key)->sent;
    const char *reason = sent->action == RETIRE_CLOSE ? retire_reason_name(sent->reason)
                                                      : retire_cause_text(sent->cause);

    return (struct subject){NULL, "node", taint_key_of(key)->retiring->node->name, reason};
}

void taint_key_plan(struct retiring_node *retiring, const struct retire_verdict *verdict, millis at)
{
    static const struct key_type type = {STAGE_OBJECTS, 0,    reconcile, check_reply,
                                         on_turn_ended, NULL, subject};
    struct state *state = retiring->state;
    struct taint_key *taint_key = retiring->key;

    if (verdict->action == RETIRE_KEEP) {
        if (!taint_key)
            return;
        taint_key->wanted = *verdict;
        key_enqueue(&taint_key->key, PRIORITY_NORMAL, NEVER);
        if (!taint_key->skipped && !taint_key->key.problem &&
            key_needed_until(&taint_key->key) <= state->clock->now)
            taint_key_free(retiring);
        return;
    }
    if (!taint_key) {
        taint_key = retiring->key = must_alloc(sizeof *taint_key);
        taint_key->retiring = retiring;
        key_init(&taint_key->key, &type, state->writer, &state->retiring.lane,
                 &retiring->node->resource_version);
    } else if (taint_key->sent.action != verdict->action) {
        taint_key->skipped = false;
        key_reset(&taint_key->key);
    }
    taint_key->wanted = *verdict;

    /* A pod is waiting for that node, and the autoscaler is about to launch another. */
    key_enqueue(&taint_key->key,
                verdict->cause == CAUSE_POD_PENDING ? PRIORITY_URGENT : PRIORITY_NORMAL,
                taint_key->skipped ? NEVER : at);
}

void taint_key_cancel(struct retiring_node *retiring)
{
    taint_key_plan(retiring, &(struct retire_verdict){.action = RETIRE_KEEP}, NEVER);
}

void taint_key_free(struct retiring_node *retiring)
{
    if (retiring->key)
        key_free(&retiring->key->key);
    free(retiring->key);
    retiring->key = NULL;
}

#include "reconcile/confirmation.h"

#include "objects/hold_policy.h"
#include "objects/namespace.h"
#include "objects/node.h"
#include "reconcile/policy_confirmation.h"

/* How long one read confirms releases, and how long a read may take. */
#define CONFIRMATION_LIFE SECOND
#define CONFIRMATION_TIMEOUT (5 * SECOND)

static bool confirms(const struct confirmation *confirmation, const struct release_check *check,
                     uint64_t version, millis now, millis life)
{
    return confirmation->version == version && confirmation->answered != 0 &&
           confirmation->asked >= check->release_at &&
           confirmation->answered - confirmation->asked <= CONFIRMATION_TIMEOUT &&
           now <= confirmation->answered + life;
}

static bool is_namespace_confirmed(const struct release_check *check,
                                   const struct namespace_state *namespace)
{
    return confirms(&namespace->confirmation, check, namespace->record->resource_version,
                    namespace->state->clock->now, CONFIRMATION_LIFE);
}

/* A turn keeps a read that was fresh while it reads the Namespace. On a slow server the two reads
 * would otherwise never be fresh together. */
static bool confirm_policies(struct release_check *check, const struct state *state)
{
    uint64_t revision = state->ledger.policies_revision;
    millis now = state->clock->now;

    if (confirms(&state->policy_confirmation, check, revision, now, CONFIRMATION_LIFE))
        check->policies = state->policy_confirmation;
    return !state->ledger.policies_unsettled && confirms(&check->policies, check, revision, now,
                                                         CONFIRMATION_LIFE + CONFIRMATION_TIMEOUT);
}

static bool is_node_confirmed(const struct release_check *check, const struct pod *pod)
{
    if (!pod->verdict.rests_on_node || !pod->node)
        return true;
    return check->node_confirmed && check->node_version == pod->node->resource_version &&
           check->pod_version == pod->facts.resource_version;
}

bool release_needs_read(struct release_check *check, const struct pod *pod, struct request *read)
{
    const struct namespace_state *namespace = pod->namespace->owner;

    if (!is_node_confirmed(check, pod)) {
        check->reading = &node_resource;
        check->pod_version = pod->facts.resource_version;
        *read = (struct request){"GET", .object = {&node_resource, NULL, pod->node->name}};
    } else if (!confirm_policies(check, namespace->state)) {
        check->reading = &hold_policy_resource;
        check->by_discovery = !namespace->state->policies_served;
        *read = policies_read_request(namespace->state);
    } else if (!is_namespace_confirmed(check, namespace)) {
        check->reading = &namespace_resource;
        *read =
            (struct request){"GET", .object = {&namespace_resource, NULL, pod->namespace->name}};
    } else {
        check->reading = NULL;
        return false;
    }
    read->idle_timeout = CONFIRMATION_TIMEOUT;
    check->asked = namespace->state->clock->now;
    return true;
}

/* Replies can overtake each other, and the read that was asked for last knows best. */
static void note_read(struct confirmation *confirmation, uint64_t version, millis asked, millis now)
{
    if (asked >= confirmation->asked)
        *confirmation = (struct confirmation){version, asked, now};
}

void release_check_reply(struct release_check *check, const struct pod *pod,
                         const struct reply *reply, const struct meta *meta, struct error *err)
{
    struct namespace_state *namespace = pod->namespace->owner;
    struct state *state = namespace->state;
    uint64_t version = resource_version_of(meta->resource_version); /* 0 if it is gone */
    millis now = state->clock->now;
    const struct api_resource *resource = check->reading;
    bool confirmed;

    check->reading = NULL;
    if (err->kind != ERROR_NONE && err->kind != ERROR_MISSING)
        return;
    if (resource == &node_resource) {
        check->node_version = version;
        check->node_confirmed = now <= check->asked + CONFIRMATION_TIMEOUT;
        confirmed =
            is_node_confirmed(check, pod) || check->pod_version != pod->facts.resource_version;
    } else if (resource == &hold_policy_resource) {
        if (!policies_read_reply(reply, check->by_discovery, &version, err))
            return;
        note_read(&state->policy_confirmation, version, check->asked, now);
        confirmed = confirm_policies(check, state);
    } else {
        note_read(&namespace->confirmation, version, check->asked, now);
        confirmed = is_namespace_confirmed(check, namespace);
    }

    /* If the verdict has changed meanwhile, the reconciler simply decides again. */
    err->kind = ERROR_NONE;
    if (!confirmed && pod->verdict.action == ACTION_RELEASE && check->asked >= check->release_at)
        error_format(err, ERROR_TRANSIENT,
                     "the watch of %s is behind or the server is slow, so releases wait",
                     resource->name);
}

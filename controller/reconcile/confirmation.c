#include "reconcile/confirmation.h"

#include "objects/namespace.h"
#include "objects/node.h"

/* How long one read of a Namespace confirms its pods' releases, and how long a read may take. */
#define CONFIRMATION_LIFE SECOND
#define CONFIRMATION_TIMEOUT (5 * SECOND)

static bool is_namespace_confirmed(const struct release_check *check,
                                   const struct namespace_state *namespace)
{
    const struct confirmation *confirmation = &namespace->confirmation;

    return confirmation->resource_version == namespace->record->resource_version &&
           confirmation->asked >= check->release_at &&
           confirmation->answered - confirmation->asked <= CONFIRMATION_TIMEOUT &&
           namespace->state->clock->now <= confirmation->answered + CONFIRMATION_LIFE;
}

static bool is_node_confirmed(const struct release_check *check, const struct pod *pod)
{
    if (pod->verdict.reason != REASON_NODE_NOT_SELECTED || !pod->node)
        return true;
    return check->node_confirmed && check->node_version == pod->node->resource_version &&
           check->pod_version == pod->facts.resource_version;
}

bool release_needs_read(struct release_check *check, const struct pod *pod, struct request *read)
{
    const struct namespace_state *namespace = pod->namespace->owner;
    struct object_ref object = {0};

    if (!is_node_confirmed(check, pod)) {
        object = (struct object_ref){&node_resource, NULL, pod->node->name};
        check->pod_version = pod->facts.resource_version;
    } else if (!is_namespace_confirmed(check, namespace)) {
        object = (struct object_ref){&namespace_resource, NULL, pod->namespace->name};
    }
    *read = (struct request){"GET", object, .idle_timeout = CONFIRMATION_TIMEOUT};
    check->reading = object.resource;
    check->asked = namespace->state->clock->now;
    return check->reading;
}

void release_check_reply(struct release_check *check, const struct pod *pod,
                         const struct meta *meta, struct error *err)
{
    struct namespace_state *namespace = pod->namespace->owner;
    uint64_t resource_version = resource_version_of(meta->resource_version); /* 0 if it is gone */
    millis now = namespace->state->clock->now;
    const struct api_resource *resource = check->reading;
    bool confirmed;

    check->reading = NULL;
    if (err->kind != ERROR_NONE && err->kind != ERROR_MISSING)
        return;
    if (resource == &node_resource) {
        check->node_version = resource_version;
        check->node_confirmed = now <= check->asked + CONFIRMATION_TIMEOUT;
        confirmed =
            is_node_confirmed(check, pod) || check->pod_version != pod->facts.resource_version;
    } else {
        if (check->asked >= namespace->confirmation.asked)
        namespace->confirmation = (struct confirmation){resource_version, check->asked, now};
        confirmed = is_namespace_confirmed(check, namespace);
    }

    /* If the verdict has changed meanwhile, the reconciler simply decides again. */
    err->kind = ERROR_NONE;
    if (!confirmed && pod->verdict.action == ACTION_RELEASE && check->asked >= check->release_at)
        error_format(err, ERROR_TRANSIENT,
                     "the watch of %s is behind or the server is slow, so releases wait",
                     resource->name);
}

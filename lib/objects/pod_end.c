#include "objects/pod_end.h"

#include "objects/condition.h"

/* The kubelet gives one reason in the condition, and tells its cases apart in status.reason. */
static enum disruption_cause kubelet_cause(struct span status_reason)
{
    if (span_is(status_reason, "Terminated")) /* by the node's shutdown */
        return DISRUPTION_NODE_LOST;
    if (span_is(status_reason, "Preempting")) /* to admit a critical pod */
        return DISRUPTION_PREEMPTION;
    return DISRUPTION_NODE_PRESSURE;
}

static enum disruption_cause cause_of(struct span reason, struct span status_reason)
{
    if (span_is(reason, "PreemptionByScheduler"))
        return DISRUPTION_PREEMPTION;
    if (span_is(reason, "DeletionByPodGC"))
        return DISRUPTION_NODE_DELETED;
    if (span_is(reason, "DeletionByTaintManager"))
        return DISRUPTION_NODE_LOST;
    if (span_is(reason, "TerminationByKubelet"))
        return kubelet_cause(status_reason);

    /* EvictionByEvictionAPI, or another controller that says that it is taking the pod away. */
    return DISRUPTION_EVICTION;
}

struct pod_end pod_end_of(const struct pod_body *body)
{
    const struct condition *target = condition_find(body->conditions, "DisruptionTarget");
    struct pod_end end = {
        .targeted_at = NEVER, .deleted_at = NEVER, .failed = span_is(body->phase, "Failed")};

    if (span_is(target->status, "True")) {
        end.target = cause_of(target->reason, body->status_reason);
        end.targeted_at = moment_or(target->changed, NEVER);
    }

    /* deletionTimestamp is when the grace period is over. */
    if (body->meta.deleted.set) {
        end.grace_period = pod_duration(body->meta.deletion_grace_seconds);
        end.deleted_at = body->meta.deleted.at - end.grace_period;
    }
    return end;
}

#include "ledger/pinning.h"

/* Tekton sets activeDeadlineSeconds to 68 years where it means none. */
#define LONGEST_DEADLINE (3650 * DAY)

bool pod_pins_or_waits(const struct pod *pod)
{
    return pod->verdict.pinning || pod->verdict.action == ACTION_HOLD;
}

static millis at_age(millis started, millis age)
{
    return age > 0 ? started + age : NEVER;
}

/* Outside the scope a hold never ends, and under an Invalid policy only --max-hold ends it. */
static millis end_of_hold(const struct ledger *ledger, const struct pod *pod, millis started)
{
    const struct policy *policy = &pod->namespace->policy;
    millis end = at_age(started, ledger->settings->max_hold);

    if (pod->verdict.keys == 0)
        return ledger->now;
    if (!pod->namespace->in_scope)
        return NEVER;
    if (policy->invalid)
        return end;
    return MIN(MIN(end, policy->next_change), at_age(started, policy->duration));
}

/* When the owner's own annotations stop protecting the pod. */
static millis end_of_own_value(const struct ledger *ledger, const struct pod *pod, millis started)
{
    const struct pod_annotations *annotations = &pod->facts.annotations;
    key_set owners =
        ledger->settings->autoscalers & annotations->present & (key_set)~held_keys(annotations);

    if (owners & (annotations->standard | KEY_OF(DESCHEDULER)))
        return NEVER;
    if (owners & KEY_OF(KARPENTER) && annotations->own_duration > 0)
        return started + annotations->own_duration;
    return ledger->now;
}

millis pod_pins_until(const struct ledger *ledger, const struct pod *pod)
{
    millis started = MIN(pod_started(&pod->facts), ledger->now);
    millis deadline = selector_inputs_load(&pod->inputs, NULL).active_deadline;
    millis hold = end_of_hold(ledger, pod, started), own = end_of_own_value(ledger, pod, started);

    return MIN(MAX(hold, own), at_age(started, deadline < LONGEST_DEADLINE ? deadline : 0));
}

millis node_free_by(const struct ledger *ledger, const struct node *node)
{
    millis free_by = ledger->now;

    RING_EACH (link, node->pods) {
        const struct pod *pod = OWNER_OF(link, struct pod, on_node);
        millis until = pod_pins_or_waits(pod) ? pod_pins_until(ledger, pod) : 0;

        free_by = MAX(free_by, until);
    }
    return free_by;
}

#include "policy/policy.h"

#include "policy/placement.h"
#include "resources/labels.h"

millis policy_advance(struct policy *policy, millis now)
{
    struct schedule_state window = {.until = NEVER};

    policy->expired = policy->ends && now >= policy->until;
    if (policy->windows && !policy->expired)
        window = schedule_at(policy->windows, now);

    millis end = policy->ends && !policy->expired ? policy->until : NEVER;

    policy->window_open = window.open;
    policy->next_change = window.is_edge ? MIN(window.until, end) : end;
    return MIN(window.until, end);
}

/* Who owns a ReplicaSet cannot be seen from its pod. It is nearly always a Deployment, and assuming
 * so errs toward protection. */
static bool selects_kind(struct span kinds, struct span owner_kind)
{
    for (struct span kind; span_take_piece(&kinds, ',', &kind);) {
        if (span_equal_any_case(kind, owner_kind.length > 0 ? owner_kind : SPAN("None")))
            return true;
        if (span_is_any_case(kind, "Deployment") && span_is(owner_kind, "ReplicaSet"))
            return true;
    }
    return false;
}

bool policy_selects(const struct policy *policy, const struct pod_facts *pod,
                    const struct selector_inputs *inputs)
{
    return (!policy->pods || pod->cuts & CUT_LABELS ||
            labels_match(inputs->labels, policy->pods)) &&
           (policy->owner_kinds.length == 0 ||
            selects_kind(buffer_span(&policy->owner_kinds), inputs->owner_kind));
}

bool policy_selects_site(const struct policy *policy, const struct pod_site *site,
                         struct span placement)
{
    if (!policy->nodes)
        return true;
    if (site->is_known)
        return labels_match(site->labels, policy->nodes);
    return placement_may_match(placement, policy->nodes);
}

enum policy_state policy_state(const struct policy *policy)
{
    if (policy->invalid)
        return POLICY_INVALID;
    if (!policy->on)
        return POLICY_OFF;
    if (policy->expired)
        return POLICY_EXPIRED;
    return policy->window_open ? POLICY_WINDOW_OPEN : POLICY_HOLDING;
}

const char *policy_state_name(enum policy_state state)
{
    static const char *const names[POLICY_STATE_COUNT] = {
        [POLICY_OFF] = "Off",
        [POLICY_HOLDING] = "Holding",
        [POLICY_WINDOW_OPEN] = "WindowOpen",
        [POLICY_EXPIRED] = "Expired",
        [POLICY_INVALID] = "Invalid",
    };

    return names[state];
}

void policy_free(struct policy *policy)
{
    buffer_free(&policy->value);
    buffer_free(&policy->message);
    buffer_free(&policy->owner_kinds);
    holdfast_selector_free(policy->pods);
    holdfast_selector_free(policy->nodes);
    schedule_free(policy->windows);
    *policy = (struct policy){0};
}

#include "policy/verdict.h"

/* Whether the pod is younger than `age`. If it is, `revisit` is brought forward to when it reaches
 * that age. A pod that has not started counts as younger, and an `age` of 0 means no limit. */
static bool is_younger(const struct pod_facts *pod, millis age, millis now, millis *revisit)
{
    millis started = pod_started(pod);

    if (started == NEVER || age == 0)
        return true;
    if (now >= started + age)
        return false;
    *revisit = MIN(*revisit, started + age);
    return true;
}

/* The autoscalers that would leave the pod alone. Each reads its annotation by its own rules. */
static key_set protection_of(const struct pod_facts *pod, millis now, millis *revisit)
{
    const struct pod_annotations *annotations = &pod->annotations;
    key_set keys = annotations->standard | (annotations->present & KEY_OF(DESCHEDULER));

    if (pod->terminating)
        return 0;
    if (annotations->on_completion)
        keys |= KEY_OF(CLUSTER_AUTOSCALER);
    if (annotations->evictable)
        keys &= (key_set)~KEY_OF(DESCHEDULER);
    if (pod->daemon || pod->mirror)
        keys &= (key_set)~KEY_OF(CLUSTER_AUTOSCALER);
    if (annotations->own_duration > 0 && is_younger(pod, annotations->own_duration, now, revisit))
        keys |= KEY_OF(KARPENTER);
    return keys;
}

/* Which of the two limits on a pod's age it is past. */
struct age {
    bool past_max_hold, past_duration;
};

static enum reason reason_for(const struct policy *policy, const struct pod_facts *pod,
                              const struct selector_inputs *inputs, const struct pod_site *site,
                              struct age age)
{
    if (pod->daemon)
        return REASON_DAEMON;
    if (pod->mirror)
        return REASON_MIRROR;
    if (pod->annotations.ignored)
        return REASON_IGNORED;
    if (age.past_max_hold)
        return REASON_MAX_HOLD;
    if (!policy->on)
        return policy->invalid ? REASON_POLICY_INVALID : REASON_POLICY_OFF;
    if (policy->expired)
        return REASON_EXPIRED;
    if (policy->window_open)
        return REASON_WINDOW_OPEN;
    if (!policy_selects(policy, pod, inputs))
        return REASON_NOT_SELECTED;
    if (age.past_duration)
        return REASON_AGED;
    if (!policy_selects_site(policy, site, inputs->placement))
        return REASON_NODE_NOT_SELECTED;
    return REASON_WANTED;
}

/* Whether the reason would apply whatever the namespace's policy said. */
static bool overrides_policy(enum reason reason)
{
    return reason == REASON_DAEMON || reason == REASON_MIRROR || reason == REASON_IGNORED ||
           reason == REASON_MAX_HOLD;
}

/* A release must not rest on a guess: neither on a Node that we may have missed, nor on a policy
 * with a typo in it. */
static bool may_release(const struct policy *policy, const struct pod_site *site,
                        enum reason reason)
{
    if (reason == REASON_NODE_NOT_SELECTED && site->is_unsure)
        return false;
    return !policy->invalid || overrides_policy(reason);
}

static enum action action_for(const struct pod_annotations *annotations, key_set keys)
{
    key_set held = held_keys(annotations);

    if (keys != held)
        return keys != 0 ? ACTION_HOLD : ACTION_RELEASE;
    if (annotations->odd_marker || annotations->listed != held)
        return ACTION_TIDY;
    return ACTION_KEEP;
}

struct verdict verdict_for(const struct settings *settings, const struct policy *policy,
                           const struct pod_facts *pod, const struct selector_inputs *inputs,
                           const struct pod_site *site, millis now, millis *revisit)
{
    *revisit = NEVER;

    struct verdict verdict = {.keys = held_keys(&pod->annotations)};
    key_set protection = protection_of(pod, now, revisit) & settings->autoscalers;

    verdict.protected = protection == settings->autoscalers;
    verdict.pinning = protection != 0;
    if (!policy || pod->terminating) {
        verdict.reason = policy ? REASON_TERMINATING : REASON_OUT_OF_SCOPE;
        return verdict;
    }

    struct age age = {0};

    if (policy->on || verdict.keys != 0) {
        age.past_max_hold = !is_younger(pod, settings->max_hold, now, revisit);
        age.past_duration = !is_younger(pod, policy->duration, now, revisit);
    }
    verdict.reason = reason_for(policy, pod, inputs, site, age);
    verdict.ran_out =
        age.past_max_hold ||
        (!policy->invalid && (age.past_duration || policy->expired || policy->window_open));

    if (verdict.reason == REASON_WANTED)
        verdict.keys |= settings->autoscalers & (key_set)~pod->annotations.present;
    else if (may_release(policy, site, verdict.reason))
        verdict.keys = 0;
    verdict.action = action_for(&pod->annotations, verdict.keys);
    return verdict;
}

bool reason_is_in_pod(enum reason reason)
{
    return reason == REASON_DAEMON || reason == REASON_IGNORED || reason == REASON_NOT_SELECTED ||
           reason == REASON_AGED || reason == REASON_MAX_HOLD || reason == REASON_NODE_NOT_SELECTED;
}

static const struct {
    const char *name, *text;
} reasons[] = {
    [REASON_OUT_OF_SCOPE] = {"OutOfScope", "the namespace is outside --namespaces"},
    [REASON_TERMINATING] = {"Terminating", "the pod is terminating"},
    [REASON_DAEMON] = {"DaemonSet", "the pod belongs to a DaemonSet"},
    [REASON_MIRROR] = {"Mirror", "the pod is a mirror pod"},
    [REASON_IGNORED] = {"Ignored", "the pod opts out"},
    [REASON_MAX_HOLD] = {"MaxHold", "the pod is older than --max-hold"},
    [REASON_POLICY_OFF] = {"PolicyOff", "the policy is Off"},
    [REASON_POLICY_INVALID] = {"PolicyInvalid", "the policy is Invalid"},
    [REASON_EXPIRED] = {"Expired", "the policy has expired"},
    [REASON_WINDOW_OPEN] = {"WindowOpen", "a maintenance window is open"},
    [REASON_NOT_SELECTED] = {"NotSelected", "the policy does not select the pod"},
    [REASON_AGED] = {"Aged", "the pod is older than the policy's duration"},
    [REASON_NODE_NOT_SELECTED] = {"NodeNotSelected", "the policy does not select the pod's node"},
    [REASON_WANTED] = {"Held", "the policy holds the pod"},
};

const char *reason_name(enum reason reason)
{
    return reasons[reason].name;
}

const char *reason_text(enum reason reason)
{
    return reasons[reason].text;
}

const char *action_name(enum action action)
{
    static const char *const names[] = {
        [ACTION_KEEP] = "keep",
        [ACTION_HOLD] = "hold",
        [ACTION_RELEASE] = "release",
        [ACTION_TIDY] = "tidy",
    };

    return names[action];
}

#include "core/verdict.h"

/* Whether the pod is younger than `age`; if so, the verdict needs another look when it no longer
 * is. A pod that has not started has no age yet. */
static bool is_younger(const struct pod_facts *pod, millis age, millis now, millis *revisit)
{
    if (pod->started == NEVER || age == NEVER)
        return true;
    if (now >= pod->started + age)
        return false;
    *revisit = MIN(*revisit, pod->started + age);
    return true;
}

/* The autoscalers that would leave the pod alone, each by its own way of reading it. */
static key_set protection_of(const struct pod_facts *pod, millis now, millis *revisit)
{
    const struct marks *marks = &pod->marks;
    key_set keys = marks->standard | (marks->present & KEY_OF(DESCHEDULER));

    if (pod->terminating)
        return 0;
    if (pod->daemon || pod->mirror)
        keys &= (key_set)~KEY_OF(CLUSTER_AUTOSCALER);
    if (marks->own_duration > 0 && is_younger(pod, marks->own_duration, now, revisit))
        keys |= KEY_OF(KARPENTER);
    return keys;
}

static enum reason reason_for(const struct policy *policy, const struct pod_facts *pod)
{
    if (!policy)
        return REASON_OUT_OF_SCOPE;
    if (pod->terminating)
        return REASON_TERMINATING;
    if (pod->daemon)
        return REASON_DAEMON;
    if (pod->mirror)
        return REASON_MIRROR;
    if (pod->marks.ignored)
        return REASON_IGNORED;
    if (policy->state == POLICY_OFF)
        return REASON_POLICY_OFF;
    return policy->on ? REASON_WANTED : REASON_POLICY_INVALID;
}

static enum action action_for(const struct marks *marks, key_set keys)
{
    key_set held = marks_held(marks);

    if (keys != held)
        return keys != 0 ? ACTION_HOLD : ACTION_RELEASE;
    return marks->odd_marker || marks->listed != held ? ACTION_TIDY : ACTION_KEEP;
}

struct verdict verdict_for(const struct settings *settings, const struct policy *policy,
                           const struct pod_facts *pod, millis now)
{
    struct verdict verdict = {
        .revisit = NEVER,
        .reason = reason_for(policy, pod),
        .keys = marks_held(&pod->marks),
    };
    key_set protection = protection_of(pod, now, &verdict.revisit) & settings->autoscalers;

    verdict.protected = protection == settings->autoscalers;
    verdict.pinning = protection != 0;
    if (verdict.reason == REASON_OUT_OF_SCOPE || verdict.reason == REASON_TERMINATING)
        return verdict;

    if (verdict.reason == REASON_WANTED)
        verdict.keys |= settings->autoscalers & (key_set)~pod->marks.present;
    else if (verdict.reason != REASON_POLICY_INVALID)
        verdict.keys = 0;
    verdict.action = action_for(&pod->marks, verdict.keys);
    return verdict;
}

bool reason_is_in_pod(enum reason reason)
{
    return reason == REASON_DAEMON || reason == REASON_IGNORED;
}

const char *reason_text(enum reason reason)
{
    static const char *const texts[] = {
        [REASON_OUT_OF_SCOPE] = "the namespace is outside --namespaces",
        [REASON_TERMINATING] = "the pod is terminating",
        [REASON_DAEMON] = "the pod belongs to a DaemonSet",
        [REASON_MIRROR] = "the pod is a mirror pod",
        [REASON_IGNORED] = "the pod opts out",
        [REASON_POLICY_OFF] = "the policy is Off",
        [REASON_POLICY_INVALID] = "the policy is Invalid",
        [REASON_WANTED] = "the policy holds the pod",
    };

    return texts[reason];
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

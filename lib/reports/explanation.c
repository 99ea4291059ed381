#include "reports/explanation.h"

#include "reports/hints.h"
#include "reports/risk_report.h"

/* When the pod reaches that age. Gives NEVER if the age is 0, or if the pod has not started. */
static millis at_age(const struct pod *pod, millis age)
{
    return age > 0 && pod_started(&pod->facts) != NEVER ? pod_started(&pod->facts) + age : NEVER;
}

/* When the pod's hold will end. Outside the scope it never does, and under an Invalid policy only
 * --max-hold ends it. */
static millis end_of_hold(const struct settings *settings, const struct pod *pod)
{
    const struct policy *policy = &pod->namespace->policy;
    millis end = at_age(pod, settings->max_hold);

    if (!pod->namespace->in_scope)
        return NEVER;
    return policy->invalid ? end
                           : MIN(MIN(end, policy->next_change), at_age(pod, policy->duration));
}

static void set_reason(struct explanation *explanation, const char *reason, const char *message,
                       const char *more)
{
    explanation->reason = reason;
    buffer_printf(&explanation->message, "%s%s", message, more);
}

static void explain_protected(struct explanation *explanation, const struct settings *settings,
                              const struct pod *pod)
{
    const struct verdict *verdict = &pod->verdict;
    millis own_end = settings->autoscalers & KEY_OF(KARPENTER)
                         ? at_age(pod, pod->facts.annotations.own_duration)
                         : NEVER;

    if ((held_keys(&pod->facts.annotations) & settings->autoscalers) == 0) {
        set_reason(explanation, "OwnValue", "it carries its owner's annotation", "");
        explanation->until = own_end;
    } else if (verdict->action == ACTION_RELEASE) {
        set_reason(explanation, "Releasing", "its hold is about to be released, because ",
                   reason_text(verdict->reason));
    } else {
        const char *while_kept = "its node is unknown";

        if (!pod->namespace->in_scope)
            while_kept = reason_text(verdict->reason);
        else if (pod->namespace->policy.invalid)
            while_kept = reason_text(REASON_POLICY_INVALID);
        if (verdict->reason == REASON_WANTED)
            set_reason(explanation, "Held", "the namespace's policy holds it", "");
        else
            set_reason(explanation, "Held", "its hold is kept while ", while_kept);
        explanation->until = MIN(own_end, end_of_hold(settings, pod));
    }
}

static void explain_unprotected(struct explanation *explanation, const struct pod *pod)
{
    const struct verdict *verdict = &pod->verdict;
    const struct policy *policy = &pod->namespace->policy;

    if (verdict->action == ACTION_HOLD)
        set_reason(explanation, "Waiting",
                   "the policy asks for a hold, and the controller has not stored it yet", "");
    else if (verdict->reason == REASON_WANTED)
        set_reason(explanation, "OwnValue",
                   "its owner's value opts it out of the hold, and does not protect it", "");
    else
        set_reason(explanation, reason_name(verdict->reason), reason_text(verdict->reason), "");
    if (verdict->reason == REASON_WINDOW_OPEN &&
        !(policy->ends && policy->next_change == policy->until))
        explanation->until = policy->next_change;
}

static void add_warnings(struct buffer *warnings, const struct settings *settings,
                         const struct pod *pod, struct array annotations)
{
    risks_describe_pod(warnings, pod);
    hints_add(warnings, settings, pod, annotations);
    if (pod->namespace->policy.message.length > 0)
        buffer_printf(warnings, "On the namespace: %s\n",
                      buffer_text(&pod->namespace->policy.message));
}

struct explanation explanation_of(const struct settings *settings, const struct pod *pod,
                                  struct array annotations)
{
    struct explanation explanation = {.protected = pod && pod->verdict.protected, .until = NEVER};

    if (!pod) {
        set_reason(&explanation, "Finished", "it has finished, and its request no longer counts",
                   "");
        return explanation;
    }
    if (explanation.protected)
        explain_protected(&explanation, settings, pod);
    else
        explain_unprotected(&explanation, pod);
    add_warnings(&explanation.warnings, settings, pod, annotations);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    buffer_free(&explanation->message);
    buffer_free(&explanation->warnings);
}

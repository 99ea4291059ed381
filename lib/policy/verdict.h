/* Decides whether a pod should be held. */
#pragma once

#include "policy/policy.h"

enum __attribute__((packed)) action {
    ACTION_KEEP,
    ACTION_HOLD,    /* add keys */
    ACTION_RELEASE, /* remove holdfast's keys and the marker */
    ACTION_TIDY,    /* correct the marker, and leave the keys alone */
};

/* Why a pod should or should not be held. If several reasons apply, the first in this list wins. */
enum __attribute__((packed)) reason {
    REASON_OUT_OF_SCOPE,
    REASON_TERMINATING,
    REASON_DAEMON,
    REASON_MIRROR,
    REASON_IGNORED,
    REASON_MAX_HOLD,
    REASON_POLICY_OFF,
    REASON_POLICY_INVALID,
    REASON_EXPIRED,
    REASON_WINDOW_OPEN,
    REASON_NOT_SELECTED,
    REASON_AGED,
    REASON_NODE_NOT_SELECTED,
    REASON_WANTED,
};

struct verdict {
    enum action action;
    enum reason reason;
    key_set keys;   /* the keys that holdfast owns after the action */
    bool protected; /* every enabled autoscaler would leave the pod alone now */
    bool pinning;   /* at least one would */
    bool ran_out;   /* a time limit or a window ends the hold, even if `reason` is another */
};

/* Decides what to do with one pod. `policy` is NULL if the namespace is outside --namespaces. Sets
 * `revisit` to the time at which the verdict may change with nothing else changing, or NEVER.
 *
 * This is a pure function: it does no I/O and reads no clock. Applying a verdict and asking again
 * always gives ACTION_KEEP. */
struct verdict verdict_for(const struct settings *settings, const struct policy *policy,
                           const struct pod_facts *pod, const struct selector_inputs *inputs,
                           const struct pod_site *site, millis now, millis *revisit);

/* Whether the reason depends on the pod's own fields, of which our copy may be out of date. */
bool reason_is_in_pod(enum reason reason);

/* A reason as one word for programs, and as a clause for people. */
const char *reason_name(enum reason reason);
const char *reason_text(enum reason reason);
const char *action_name(enum action action);

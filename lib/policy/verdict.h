/* The hold decision. */
#pragma once

#include "policy/policy.h"

enum __attribute__((packed)) action {
    ACTION_KEEP,
    ACTION_HOLD,    /* add keys */
    ACTION_RELEASE, /* remove holdfast's keys and the marker */
    ACTION_TIDY,    /* correct the marker, and leave the keys alone */
};

/* Why a hold is wanted or not. The first that applies is the reason. */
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
    key_set keys;   /* the keys that are holdfast's once the action is taken */
    bool protected; /* every enabled autoscaler would leave the pod alone now */
    bool pinning;   /* at least one would */
    bool ran_out;   /* the clock has ended the hold, whatever else has */
};

/* Decides what one pod's hold should become. `policy` is NULL outside the scope.
 * `revisit` is set to when the verdict can next change by itself, or NEVER.
 * Pure: no I/O, and no clock. Applying a verdict and asking again always gives KEEP. */
struct verdict verdict_for(const struct settings *settings, const struct policy *policy,
                           const struct pod_facts *pod, const struct selector_inputs *inputs,
                           const struct pod_site *site, millis now, millis *revisit);

/* Whether the reason rests on the pod's own fields, of which our view may be out of date. */
bool reason_is_in_pod(enum reason reason);

const char *reason_text(enum reason reason);
const char *action_name(enum action action);

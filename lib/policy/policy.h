/* What a namespace's annotations ask for. */
#pragma once

#include "policy/facts.h"
#include "policy/schedule.h"

#define PODS_KEY "holdfast.sh/pods"
#define OWNER_KINDS_KEY "holdfast.sh/owner-kinds"
#define NODES_KEY "holdfast.sh/nodes"
#define UNTIL_KEY "holdfast.sh/until"
#define WINDOW_KEY "holdfast.sh/allow-window"

enum policy_state {
    POLICY_OFF,
    POLICY_HOLDING,
    POLICY_WINDOW_OPEN,
    POLICY_EXPIRED,
    POLICY_INVALID,
    POLICY_STATE_COUNT,
};

/* A zeroed policy is Off. The do-not-disrupt annotation turns it on, and the holdfast.sh/
 * annotations narrow it. A malformed annotation is ignored, and sets `invalid`. */
struct policy {
    bool on; /* do-not-disrupt is valid, and asks for holds */
    bool invalid;
    struct buffer value;   /* do-not-disrupt as typed, truncated if very long */
    struct buffer message; /* tells the namespace's owner what is wrong or has no effect */

    millis duration;                        /* how long each pod is held; 0 for no limit */
    struct holdfast_selector *pods, *nodes; /* NULL for all */
    struct buffer owner_kinds;              /* separated by commas; empty for all */
    bool ends;                              /* `until` is set */
    millis until;
    struct schedule *windows; /* NULL for none */

    /* As of the last policy_advance. */
    bool expired, window_open;
    millis next_change; /* when a window opens or closes, or `until`; NEVER if not known */
};

/* A hash of everything that policy_read looks at. While it is unchanged, so is the policy. */
uint64_t policy_fingerprint(const struct namespace_view *namespace);

/* Never fails: a malformed annotation makes the policy Invalid. Call policy_advance next. */
struct policy policy_read(const struct namespace_view *namespace);

/* Updates the fields that depend on the time. `now` may also go backwards. Returns when to call it
 * again, or NEVER. */
millis policy_advance(struct policy *policy, millis now);

/* Whether a pod matches the pod selector and the owner kinds. */
bool policy_selects(const struct policy *policy, const struct pod_facts *pod,
                    const struct selector_inputs *inputs);

/* Whether the pod's node matches the node selector. While the node is not known, whether the pod
 * could be scheduled on a node that matches. */
bool policy_selects_site(const struct policy *policy, const struct pod_site *site,
                         struct span placement);

enum policy_state policy_state(const struct policy *policy);
const char *policy_state_name(enum policy_state state);

void policy_free(struct policy *policy);

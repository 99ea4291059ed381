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

/* A zeroed policy is Off. A narrowing annotation that is malformed is as if it were absent, and
 * makes the policy `invalid`. */
struct policy {
    bool on; /* the first annotation is valid, and asks for holds */
    bool invalid;
    struct buffer value;   /* the first annotation as typed, cut short if it is absurdly long */
    struct buffer message; /* what is wrong or has no effect, for the namespace's owner */

    millis duration;                        /* of each pod's hold; 0 for no limit */
    struct holdfast_selector *pods, *nodes; /* NULL for all */
    struct buffer owner_kinds;              /* separated by commas; empty for all */
    bool ends;
    millis until;
    struct schedule *windows; /* NULL for none */

    /* As of the last policy_advance. */
    bool expired, window_open;
    millis next_change; /* the next edge of a window, or `until`; NEVER if none is known */
};

/* A value that differs whenever policy_read would give a different policy. */
uint64_t policy_fingerprint(const struct namespace_view *namespace);

/* Never fails: what is malformed makes the policy Invalid. Call policy_advance next. */
struct policy policy_read(const struct namespace_view *namespace);

/* Brings the policy to `now`, which may be any time. Returns when that is next needed, or NEVER. */
millis policy_advance(struct policy *policy, millis now);

/* Whether the selector and the owner kinds take in a pod. The kind is empty for a bare pod. */
bool policy_selects(const struct policy *policy, struct span labels, struct span owner_kind);

/* Whether it takes in the pod's node, or while that is not known, a node that the pod may land on.
 */
bool policy_selects_site(const struct policy *policy, const struct pod_site *site,
                         struct span placement);

enum policy_state policy_state(const struct policy *policy);
const char *policy_state_name(enum policy_state state);

void policy_free(struct policy *policy);

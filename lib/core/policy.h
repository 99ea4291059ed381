/* What a namespace's annotations ask for. */
#pragma once

#include "core/facts.h"

enum policy_state { POLICY_OFF, POLICY_HOLDING, POLICY_INVALID };

/* A zeroed policy is Off. */
struct policy {
    enum policy_state state;
    bool on;               /* the first annotation is valid, and asks for holds */
    struct buffer value;   /* the first annotation as typed, cut short if it is absurdly long */
    struct buffer message; /* what is wrong or has no effect, for the namespace's owner */
};

/* A value that differs whenever policy_read would give a different policy. */
uint64_t policy_fingerprint(const struct namespace_view *namespace);

/* Never fails: what is malformed makes the policy Invalid. */
struct policy policy_read(const struct namespace_view *namespace);

void policy_free(struct policy *policy);

const char *policy_state_name(enum policy_state state);

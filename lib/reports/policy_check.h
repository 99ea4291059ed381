/* What a preview finds wrong with a HoldPolicy, or with a namespace's rules. */
#pragma once

#include "ledger/ledger.h"

struct policy_check {
    bool invalid;
    bool selects_nothing; /* in some namespace that has pods; or it covers no namespace */
    struct span message;  /* sentences, safe to print; may be empty */
};

struct policy_check hold_policy_check(const struct ledger *ledger,
                                      const struct policy_record *record, struct arena *arena);

/* Covers the namespace's annotations, and the HoldPolicies that cover it. */
struct policy_check namespace_check(const struct namespace_record *record, struct arena *arena);

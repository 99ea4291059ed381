/* Finds selectors that match no pod, which is the commonest silent mistake. */
#pragma once

#include "ledger/ledger.h"

/* Whether the policy is on and has not expired, the namespace has pods, and the policy selects none
 * of them. This looks through the pods until it finds one, so it is for reports and not for events.
 */
bool selects_no_pod(const struct namespace_record *record, const struct policy *policy);

enum selection {
    SELECTS_PODS, /* or there are none to select */
    SELECTS_NO_NAMESPACE,
    SELECTS_NO_POD, /* in any of its namespaces */
};

/* The same for a HoldPolicy in the whole cluster. Adds the pods that it looked at to `cost`. */
enum selection selection_of(const struct ledger *ledger, const struct policy_record *policy,
                            size_t *cost);

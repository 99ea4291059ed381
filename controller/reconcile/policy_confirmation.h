/* The read that confirms the HoldPolicies before a release; see confirmation.h. One read serves
 * every namespace. Without the CRD it is discovery, which must show that there still is none. */
#pragma once

#include "reconcile/state.h"

struct request policies_read_request(const struct state *state);

/* Gives the sum of the revisions of the server's policies, to compare with the ledger's. It goes by
 * UIDs and generations, since each write of a status changes a resourceVersion. */
MUST_USE bool policies_read_reply(const struct reply *reply, bool was_discovery, uint64_t *revision,
                                  struct error *err);

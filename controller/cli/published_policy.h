/* A namespace's policy as its status shows it, for a user who may not read the Namespace. */
#pragma once

#include "cli/snapshot.h"

/* Puts the namespace into the ledger, and says on stderr what that rests on. Where the status does
 * not show all that decides its pods, the ledger's `policies_unknown` is set. `status` may be NULL.
 */
void snapshot_assume_namespace(struct snapshot *snapshot, const char *namespace,
                               const struct published *status);

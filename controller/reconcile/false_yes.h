/* Keeps track of false yeses: stored statuses that say safe-to-disrupt while the ledger does not.
 *
 * A false yes is exposed if a consumer would believe it. It is covered if holdfast-cluster makes
 * the answer unknown, by listing the namespace as unpublished or by having no heartbeat. Three
 * reconcilers act on this, each if the one before it has not succeeded in time:
 *
 *     at once             namespace_status.c  corrects the status
 *     COVER_AFTER         cluster_status.c    lists the namespace
 *     WITHDRAW_AFTER      withdrawal.c        takes the heartbeat back */
#pragma once

#include "reconcile/state.h"

#define COVER_AFTER (SECOND / 4)
#define WITHDRAW_AFTER (2 * SECOND)

bool has_false_yes(const struct namespace_state *namespace);

/* Call it when the namespace or its stored status has changed. */
void false_yes_review(struct namespace_state *namespace);

/* When the oldest exposed false yes will have been exposed for `duration`; NEVER if there is none.
 */
millis false_yes_deadline(const struct state *state, millis duration);

/* Whether holdfast-cluster names the namespace as unpublished. */
bool consumers_see_listed(const struct namespace_state *namespace);

/* The watch has brought holdfast-cluster; NULL if there is none. */
void consumers_see(struct state *state, const struct configmap_body *cluster);

/* A write of it is on its way, with a heartbeat. It lists the namespaces that `keeps` accepts. */
void consumers_may_see_write(struct state *state, bool (*keeps)(const struct namespace_state *));

/* It may have a heartbeat that the watch has not shown. */
void consumers_may_see_heartbeat(struct state *state);

void consumers_see_no_heartbeat(struct state *state);

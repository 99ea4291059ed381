/* Whether this replica may write. A standby does everything else, so it is ready to take over. */
#pragma once

#include "controller/state.h"

void leadership_init(struct controller *controller);

/* Once the caches are warm, so that the Lease never goes to a replica that cannot act yet. */
void leadership_start(struct controller *controller);

bool leadership_is_ours(const struct controller *controller);

/* Stops writing, gives the Lease up if there is one, and then calls the options' `finished`. */
void leadership_end(struct controller *controller);

void leadership_free(struct controller *controller);

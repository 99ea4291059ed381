/* Events about things that happen once, such as a node being closed. Each waits here until it has
 * been recorded. When too many wait, further ones are dropped. */
#pragma once

#include "reconcile/state.h"

/* An Event is not worth insisting on. An outage is still waited out. */
enum { EVENT_REFUSALS_ALLOWED = 6 };

extern const struct operation event_operations[];

/* Takes the event over, and copies the subject. */
void event_outbox_add(struct state *state, struct event event, const struct event_subject *about);

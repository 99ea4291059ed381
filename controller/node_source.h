/* The watch of nodes, which unlike the others the controller can do without. */
#pragma once

#include "controller/state.h"

extern const struct reflector_kind node_kind;

/* The other lists are complete. Returns whether the start is to wait for nodes, for a while. */
bool node_source_await(struct controller *controller);

/* Notices when nodes can be read again. Call it now and then. */
void node_source_review(struct controller *controller);

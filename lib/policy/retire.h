/* The decision to close nodes, and to open them again. */
#pragma once

#include "policy/facts.h"
#include "policy/pool.h"

/* Sets the verdict of each node of a pool, and brings its memory up to date.
 * Pure: no I/O and no clock. The order of the nodes does not matter. */
void retire_decide(const struct settings *settings, struct node_pool_view *pool, millis now);

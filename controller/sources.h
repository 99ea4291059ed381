/* The server's version and the four watches, and where what they bring goes. */
#pragma once

#include "controller/state.h"

void sources_start(struct controller *controller);

/* Whether every watch is bringing changes, so that what we know is current. */
bool sources_are_healthy(const struct controller *controller);

void sources_free(struct controller *controller);

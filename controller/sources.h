/* The server's version and the watches, and where what they bring goes. */
#pragma once

#include "controller/state.h"

void sources_start(struct controller *controller);

/* Starts the writers once every first list is complete. */
void sources_review_sync(struct controller *controller);

/* A reflector's `trouble`. */
void sources_on_error(struct reflector *reflector, const char *verb, const struct error *err);

/* Whether every watch but that of nodes is bringing changes, so that what we know is current. */
bool sources_are_healthy(const struct controller *controller);

void sources_free(struct controller *controller);

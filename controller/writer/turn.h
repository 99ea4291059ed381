/* Private to the writer: one turn of a key, from asking its reconciler to judging the reply. */
#pragma once

#include "writer/key.h"

/* Asks the reconciler, and sends what it wants. If nothing is sent, gives the turn's outcome. */
bool turn_send(struct key *key, enum outcome *outcome);

/* Returns true if a read has succeeded, so that the turn can go on. */
bool turn_read_reply(struct key *key, const struct reply *reply, enum outcome *outcome);

/* Sets the key's problem, or clears it with NULL. Returns whether that is a change. */
bool turn_set_problem(struct key *key, const char *problem);

/* The same, and logs a new problem. */
void turn_report_problem(struct key *key, const struct operation *operation, const char *problem);

/* Whether that many attempts are all that the run allows. If so, counts the write as given up. */
bool turn_gives_up(struct key *key, unsigned attempts);

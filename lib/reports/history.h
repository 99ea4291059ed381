/* The latest disruptions in one namespace, as status.json lists them.
 *
 * Every replica adds what it sees and what it finds stored, and adding twice changes nothing. So
 * all come to the same list, whichever of them led when, and none has cause to rewrite another's.
 */
#pragma once

#include "policy/disruption.h"
#include "reports/status_json.h"

enum { HISTORY_LENGTH = 20 };

#define HISTORY_AGE (7 * DAY)

struct history_entry {
    struct disruption disruption;
    int64_t number; /* its place among those `seen`; 0 if it is no news */
    bool is_stored; /* a stored status has shown it */
    char names[];   /* what `disruption` points to */
};

/* A zeroed history is empty. */
struct history {
    struct history_entry *entries[HISTORY_LENGTH]; /* the newest first */
    size_t count;
    int64_t seen, announced; /* how many were news, listed or not, and how many Events have told */
};

void history_add(struct history *history, const struct disruption *disruption);

/* Adds the `disruptions` of a stored status. Anyone in the namespace may have edited that, so what
 * is malformed or lies in the future is passed over. */
void history_add_stored(struct history *history, struct array stored, millis now);

/* For a new leader: only what no stored status has shown is still news. */
void history_take_over(struct history *history);

/* Drops what is too old. Returns when the next entry will be, or NEVER. */
millis history_expire(struct history *history, millis now);

/* An array of struct status_disruption, which borrows the history's names. */
struct array history_to_store(const struct history *history, struct arena *arena);

/* The latest disruption of a pod of this name, or NULL. */
const struct disruption *history_find(const struct history *history, struct span pod);

/* Writes what status.json has of it into an open object. */
void disruption_write_members(struct writer *writer, const struct disruption *disruption);

/* Appends "was disrupted at ...", to follow the pod's name. */
void disruption_explain(struct buffer *out, const struct disruption *disruption);

/* Appends "build-1 on node-a (Eviction, Protected)". */
void disruption_describe(struct buffer *out, const struct disruption *disruption);

void history_free(struct history *history);

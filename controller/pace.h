/* When one object may be written next, given how the last write went.
 *
 * What we know of an object comes from its watch alone, never from a write's reply, so there is one
 * order of events. After a write the object therefore waits for the watch to catch up; deciding
 * sooner would only send the same write again. */
#pragma once

#include "kube/transport.h"

/* A zeroed pace allows a write at once. */
struct pace {
    uint64_t awaited; /* the resourceVersion that the watch has yet to bring */
    millis await_until, not_before;
    unsigned races, outages, refusals; /* each in a row */
    char *failure;                     /* why writes fail, or NULL if they do not */
};

/* The earliest time for a write, given the version that the watch has brought. */
millis pace_due(const struct pace *pace, uint64_t resource_version);

/* A write was stored as `version`. */
void pace_written(struct pace *pace, struct clock *clock, uint64_t resource_version);

/* A write that was based on `version` failed. Returns whether `failure` is new or different. */
bool pace_failed(struct pace *pace, struct clock *clock, uint64_t resource_version,
                 const struct error *err, millis retry_after);

/* Sets `failure`, or clears it with NULL. Returns whether that is a change. */
bool pace_set_failure(struct pace *pace, const char *failure);

/* Failures in a row, lost races aside. */
unsigned pace_attempts(const struct pace *pace);

/* Forgets the failures. Returns whether there was one to show. */
bool pace_reset(struct pace *pace);

/* IANA time zones, from the system's tzdata. libc knows one zone at a time, and reads a file to
 * change it, so a zone's offsets for the years around the present are copied into a table. */
#pragma once

#include "base/error.h"
#include "base/time.h"

/* A zeroed zone is UTC. */
struct zone {
    char *path;
    millis centre; /* the table is good from 16 months before this until 10 years after */
    struct zone_period {
        millis start, offset;
    } * periods;
    size_t count, capacity;
};

/* Finds a zone such as "Europe/Berlin", in any letter case, under $TZDIR or /usr/share/zoneinfo. */
MUST_USE bool zone_open(struct zone *zone, struct span name, struct error *err);

/* Makes the table good for a year before `now` and nine after. Mostly there is nothing to do; when
 * there is, $TZ is changed for the length of the call. */
void zone_cover(struct zone *zone, millis now);

/* What to add to an instant to get the local time. */
millis zone_offset(const struct zone *zone, millis instant);

/* The first instant after this one at which the offset changes; NEVER if there is none. */
millis zone_next_change(const struct zone *zone, millis after);

void zone_free(struct zone *zone);

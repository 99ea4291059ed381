/* IANA time zones, from the system's tzdata. Every maintenance window has its own zone, so a zone
 * keeps only the offsets for the years around the present. */
#pragma once

#include "base/error.h"
#include "base/tzif.h"

/* A zeroed zone is UTC. */
struct zone {
    char *path;
    struct offset_table table;
};

/* Finds a zone such as "Europe/Berlin", in any letter case, under $TZDIR or /usr/share/zoneinfo. */
MUST_USE bool zone_open(struct zone *zone, struct span name, struct error *err);

/* Call this before the two functions below. It makes them right from a year before `now` until nine
 * years after, which means reading the zone's file again every few months. */
void zone_cover(struct zone *zone, millis now);

/* What to add to an instant to get the local time. */
millis zone_offset(const struct zone *zone, millis instant);

/* The first instant after this one at which the offset changes; NEVER if there is none. */
millis zone_next_change(const struct zone *zone, millis after);

void zone_free(struct zone *zone);

/* Maintenance windows: "0 2 * * mon,wed,fri for 2h in Europe/Berlin; @monthly for 1d".
 *
 * A window starts by the local clock, and lasts for elapsed time. A start that daylight saving
 * skips happens at the moment of the jump. One that it repeats happens the first time only, unless
 * the window starts in every hour. */
#pragma once

#include "base/error.h"
#include "base/time.h"

enum { WINDOW_LIMIT = 16 };

struct schedule;

MUST_USE bool schedule_parse(struct schedule **schedule, struct span text, struct error *err);

struct schedule_state {
    bool open;
    millis until; /* `open` stays as it is until then */
    bool is_edge; /* and then changes. If not, windows overlap further than we look */
};

/* Takes some milliseconds at most, whatever the schedule. */
struct schedule_state schedule_at(struct schedule *schedule, millis now);

void schedule_free(struct schedule *schedule); /* accepts NULL */

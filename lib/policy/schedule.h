/* Maintenance windows: "0 2 * * mon,wed,fri for 2h in Europe/Berlin; @monthly for 1d".
 *
 * A window starts by the local clock, but its length is elapsed time. If daylight saving skips the
 * start time, the window starts when the clock jumps. If the start time occurs twice, the window
 * starts only the first time, unless its schedule fires in every hour. */
#pragma once

#include "base/error.h"
#include "base/time.h"

enum { WINDOW_LIMIT = 16 };

struct schedule;

MUST_USE bool schedule_parse(struct schedule **schedule, struct span text, struct error *err);

struct schedule_state {
    bool open;
    millis until; /* `open` does not change before this time */
    /* `open` changes at `until`; false if we stopped following a long run of overlapping windows
     * there. */
    bool is_edge;
};

/* Whether a window is open at `now`. Takes a few milliseconds at most, whatever the schedule. */
struct schedule_state schedule_at(struct schedule *schedule, millis now);

void schedule_free(struct schedule *schedule); /* accepts NULL */

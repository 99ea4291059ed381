/* Time and timers. The event loop moves this clock in production, and a simulation in tests. */
#pragma once

#include "base/heap.h"

struct clock {
    millis now;      /* steady: for delays and deadlines */
    millis wall;     /* may jump: for what people write and read */
    uint64_t random; /* the state behind jitter; any value will do */
    struct heap timers;
};

/* Embed a zeroed one and set `fire`. A timer for the present runs once the current callback has
 * returned, which is how work leaves libcurl's callbacks. */
struct timer {
    struct heap_handle handle;
    void (*fire)(struct timer *timer);
};

/* At a time on the steady clock. Replaces the earlier setting; NEVER stops the timer. */
void timer_set(struct clock *clock, struct timer *timer, millis when);

/* Fires all that is due, including what becomes due by that. */
void clock_run(struct clock *clock);

millis clock_next(const struct clock *clock);

/* Between three quarters of `delay` and all of it, so that clients do not move in step. */
millis clock_jitter(struct clock *clock, millis delay);

/* The delay after `failures` in a row: `first`, doubling up to `limit`, with jitter. */
millis clock_backoff(struct clock *clock, unsigned failures, millis first, millis limit);

void clock_free(struct clock *clock);

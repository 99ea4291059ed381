/* Time and timers. The event loop advances this clock in production, and the simulation does in
 * tests. */
#pragma once

#include "base/heap.h"

struct clock {
    millis now;      /* steady: for delays and deadlines */
    millis wall;     /* may jump: for times that people read and write */
    uint64_t random; /* random state for jitter; any value will do */
    struct heap timers;
};

/* Embed a zeroed timer and set `fire`. A timer set for now fires after the current callback
 * returns. Use that to move work out of libcurl's callbacks. */
struct timer {
    struct heap_handle handle;
    void (*fire)(struct timer *timer);
};

/* `when` is on the steady clock, and replaces any earlier setting. NEVER stops the timer. */
void timer_set(struct clock *clock, struct timer *timer, millis when);

/* Fires every timer that is due, including those that the callbacks set for now. */
void clock_run(struct clock *clock);

millis clock_next(const struct clock *clock);

/* A random 75% to 100% of `delay`, so that clients do not all retry at the same moment. */
millis clock_jitter(struct clock *clock, millis delay);

/* The delay after `failures` in a row: `first`, doubling up to `limit`, with jitter. */
millis clock_backoff(struct clock *clock, unsigned failures, millis first, millis limit);

void clock_free(struct clock *clock);

#include "kube/clock.h"

void timer_set(struct clock *clock, struct timer *timer, millis when)
{
    heap_set(&clock->timers, &timer->handle, when);
}

void clock_run(struct clock *clock)
{
    for (struct heap_handle *due; (due = heap_pop(&clock->timers, clock->now));) {
        struct timer *timer = OWNER_OF(due, struct timer, handle);

        timer->fire(timer);
    }
}

millis clock_next(const struct clock *clock)
{
    return heap_next(&clock->timers);
}

millis clock_jitter(struct clock *clock, millis delay)
{
    clock->random = clock->random * 6364136223846793005U + 1442695040888963407U;
    return delay - (millis)(clock->random >> 33) % (delay / 4 + 1);
}

millis clock_backoff(struct clock *clock, unsigned failures, millis first, millis limit)
{
    millis delay = first;

    for (unsigned i = 1; i < failures && delay < limit; i++)
        delay *= 2;
    return clock_jitter(clock, MIN(delay, limit));
}

void clock_free(struct clock *clock)
{
    heap_free(&clock->timers);
}

#include "controller/pace.h"

#include <stdlib.h>
#include <string.h>

#include "controller/trouble.h"

/* An outage ends for all objects at once, and we want to be back soon after it. A refusal is about
 * this object, and may be for good. */
#define OUTAGE_LIMIT (5 * SECOND)
#define REFUSAL_LIMIT MINUTE
#define FIRST_DELAY (SECOND / 4)
#define ECHO_WAIT (5 * SECOND)

/* Losing a race is normal. Losing this often in a row means that something else is wrong. */
enum { RACES_ALLOWED = 5 };

/* About four seconds' worth. */
enum { GENERAL_FAILURES_ALLOWED = 5 };

millis pace_due(const struct pace *pace, uint64_t resource_version)
{
    return resource_version < pace->awaited ? MAX(pace->not_before, pace->await_until)
                                            : pace->not_before;
}

void pace_written(struct pace *pace, struct clock *clock, uint64_t resource_version)
{
    pace->awaited = resource_version;
    pace->await_until = clock->now + ECHO_WAIT;
    pace->races = pace->outages = pace->refusals = 0;
}

bool pace_failed(struct pace *pace, struct clock *clock, uint64_t resource_version,
                 const struct error *err, millis retry_after)
{
    millis delay;

    if ((err->kind == ERROR_STALE || err->kind == ERROR_MISSING) && pace->races < RACES_ALLOWED) {
        pace->awaited = resource_version + 1;
        pace->await_until =
            clock->now + clock_backoff(clock, ++pace->races, FIRST_DELAY, OUTAGE_LIMIT);
        return false;
    }
    if (err->kind == ERROR_TRANSIENT || err->kind == ERROR_UNTRUSTED)
        delay = clock_backoff(clock, ++pace->outages, FIRST_DELAY, OUTAGE_LIMIT);
    else
        delay = clock_backoff(clock, ++pace->refusals, FIRST_DELAY, REFUSAL_LIMIT);
    pace->not_before = clock->now + MAX(delay, retry_after);

    /* A moment of outage, or the denials of a server that is starting, say nothing of the object.
     */
    return (!trouble_is_general(err) || pace_attempts(pace) >= GENERAL_FAILURES_ALLOWED) &&
           pace_set_failure(pace, err->text);
}

bool pace_set_failure(struct pace *pace, const char *failure)
{
    if (failure && pace->failure ? strcmp(failure, pace->failure) == 0 : failure == pace->failure)
        return false;
    free(pace->failure);
    pace->failure = failure ? span_copy(span_of(failure)) : NULL;
    return true;
}

unsigned pace_attempts(const struct pace *pace)
{
    return pace->outages + pace->refusals;
}

bool pace_reset(struct pace *pace)
{
    bool was_failing = pace_set_failure(pace, NULL);

    *pace = (struct pace){.awaited = pace->awaited, .await_until = pace->await_until};
    return was_failing;
}

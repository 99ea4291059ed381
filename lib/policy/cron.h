/* A five-field cron expression, on a calendar with no time zone. */
#pragma once

#include "base/error.h"
#include "base/time.h"

enum cron_field { CRON_MINUTE, CRON_HOUR, CRON_DAY, CRON_MONTH, CRON_WEEKDAY, CRON_FIELDS };

struct cron {
    uint64_t allowed[CRON_FIELDS]; /* a bit for each value; Sunday is 0 */
    bool either_day; /* both day fields are restricted, so a day that suits one will do */
};

/* `words` are the five fields, or one word such as "@daily". Refuses what would never fire. */
MUST_USE bool cron_parse(struct cron *cron, const struct span *words, size_t count,
                         struct error *err);

/* The first matching minute from `from` to `limit`, both local times; NEVER if there is none.
 * No expression goes more than eight years without one. */
millis cron_next(const struct cron *cron, millis from, millis limit);

bool cron_is_hourly(const struct cron *cron);

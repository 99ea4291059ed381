/* What the controller has done since it started, for the metrics. Zeroed counters are ready. */
#pragma once

#include "base/error.h"
#include "base/time.h"

enum operation {
    OPERATION_HOLD,
    OPERATION_RELEASE,
    OPERATION_TIDY,
    OPERATION_STATUS,
    OPERATION_EVENT,
    WRITE_OPERATIONS,
    OPERATION_LEASE = WRITE_OPERATIONS,
    OPERATION_READ,
    OPERATION_COUNT,
};

enum { HISTOGRAM_BOUNDS = 13 };

extern const millis histogram_bounds[HISTOGRAM_BOUNDS];

struct histogram {
    int64_t within[HISTOGRAM_BOUNDS]; /* each bound, so they are cumulative */
    int64_t count;
    millis sum;
};

struct counters {
    int64_t writes[WRITE_OPERATIONS], errors[OPERATION_COUNT];
    struct histogram hold_new, hold_existing; /* from a hold being wanted to its being stored */
};

/* Losing a race, or finding the object gone, is no error. */
void count_failure(struct counters *counters, enum operation operation, const struct error *err);

void histogram_add(struct histogram *histogram, millis duration);

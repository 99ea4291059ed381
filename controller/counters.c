#include "controller/counters.h"

/* Karpenter looks again 15 seconds after it has chosen a node, so that is one of them. */
const millis histogram_bounds[HISTOGRAM_BOUNDS] = {
    5, 10, 25, 50, 100, 250, 500, SECOND, 2500, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE};

void count_failure(struct counters *counters, enum operation operation, const struct error *err)
{
    counters->errors[operation] += err->kind != ERROR_STALE && err->kind != ERROR_MISSING;
}

void histogram_add(struct histogram *histogram, millis duration)
{
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++)
        histogram->within[i] += duration <= histogram_bounds[i];
    histogram->count++;
    histogram->sum += duration;
}

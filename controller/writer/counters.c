#include "writer/counters.h"

#include <assert.h>

/* Karpenter looks again 15 seconds after it has chosen a node, so that is one of them. */
const millis histogram_bounds[HISTOGRAM_BOUNDS] = {
    5, 10, 25, 50, 100, 250, 500, SECOND, 2500, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE};

struct counter *counter_of(struct counters *counters, const char *operation)
{
    struct counter *counter = counters->writes;

    while (counter->operation && strcmp(counter->operation, operation) != 0)
        counter++;
    assert(counter < &counters->writes[OPERATIONS_LIMIT - 1]);
    counter->operation = operation;
    return counter;
}

void histogram_add(struct histogram *histogram, millis duration)
{
    for (int i = 0; i < HISTOGRAM_BOUNDS; i++)
        histogram->within[i] += duration <= histogram_bounds[i];
    histogram->count++;
    histogram->sum += duration;
}

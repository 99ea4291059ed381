/* A replica counts as a standby too, so the count carries on when it takes over. */
#include "metrics/metrics.h"

static void write_namespace(struct exposition *exposition, const struct disruption_counts *counts)
{
    for (enum disruption_cause cause = 0; cause < DISRUPTION_CAUSE_COUNT; cause++) {
        for (enum protection was = 0; was < PROTECTION_COUNT; was++) {
            if (counts->pods[cause][was] > 0)
                expose_integer(exposition,
                               LABELS("namespace", counts->name, "cause",
                                      disruption_cause_name(cause), "was", protection_name(was)),
                               counts->pods[cause][was]);
        }
    }
}

void metrics_write_disruptions(const struct state *state, struct exposition *exposition)
{
    expose_family(exposition, "holdfast_disruptions_total", "counter",
                  "Pods that something other than their owner has ended.");
    TABLE_EACH (const struct disruption_counts, counts, &state->disruption_counts)
        write_namespace(exposition, counts);
}

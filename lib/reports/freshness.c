#include "reports/freshness.h"

#define HEARTBEAT_MAX_AGE (3 * MINUTE)
#define HEARTBEAT_MAX_SKEW MINUTE

millis heartbeat_time(struct moment heartbeat, millis now)
{
    return heartbeat.set && heartbeat.at - now <= HEARTBEAT_MAX_SKEW ? heartbeat.at : 0;
}

bool heartbeat_is_fresh(struct moment heartbeat, millis now)
{
    return now - heartbeat_time(heartbeat, now) <= HEARTBEAT_MAX_AGE;
}

const char *status_stale_reason(const struct status_json *cluster, struct span namespace,
                                struct span text)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct status_json status;
    struct error ignored;

    ARRAY_EACH (const struct failure_example, example, cluster->unpublished.examples) {
        if (span_equal(example->name, namespace))
            return "cannot be written";
    }
    if (cluster->unpublished.count > (int64_t)cluster->unpublished.examples.count)
        return "may be unwritable";

    /* These are the settings that safe-to-disrupt depends on. */
    if (!status_json_read(text, &status, &arena, &ignored) ||
        status_autoscalers(&status.config) != status_autoscalers(&cluster->config) ||
        !span_equal(status.config.max_hold, cluster->config.max_hold))
        return "written with other settings";
    return NULL;
}

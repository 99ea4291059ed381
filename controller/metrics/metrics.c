#include "metrics/metrics.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

enum { STATM_LIMIT = 4096 };

static void write_counters(struct exposition *exposition, const struct controller *controller)
{
    const struct counters *counters = &controller->writer.counters;

    expose_family(exposition, "holdfast_writes_total", "counter", "Writes that were stored.");
    for (const struct counter *counter = counters->writes; counter->operation; counter++)
        expose_integer(exposition, LABELS("operation", counter->operation), counter->writes);
    expose_family(exposition, "holdfast_errors_total", "counter",
                  "Requests that failed, lost races aside.");
    for (const struct counter *counter = counters->writes; counter->operation; counter++)
        expose_integer(exposition, LABELS("operation", counter->operation), counter->errors);
    expose_integer(exposition, LABELS("operation", "lease"), counters->lease_errors);
    expose_integer(exposition, LABELS("operation", "read"), counters->read_errors);
    expose_family(exposition, "holdfast_time_to_hold_seconds", "histogram",
                  "From seeing that a pod needs a hold to the hold being stored.");
    expose_histogram(exposition, "pods", "new", &controller->state.hold_new);
    expose_histogram(exposition, "pods", "existing", &controller->state.hold_existing);
}

static void write_watches(struct exposition *exposition, const struct controller *controller)
{
    expose_family(exposition, "holdfast_relists_total", "counter",
                  "Lists that were begun after the first.");
    ARRAY_EACH (const struct watch, watch, controller->watches.all)
        expose_integer(exposition, LABELS("watch", watch->type->name),
                       MAX(watch->reflector.lists - 1, 0));
    expose_family(exposition, "holdfast_server_silence_seconds", "gauge",
                  "Time since the API server was last heard on a watch.");
    ARRAY_EACH (const struct watch, watch, controller->watches.all)
        expose_thousandths(exposition, LABELS("watch", watch->type->name),
                           controller->state.clock->now -
                               MAX(watch->reflector.heard_at, controller->started));
}

static void write_heartbeat(struct exposition *exposition, const struct controller *controller)
{
    const struct stored_status *stored = &controller->state.cluster.stored;

    expose_family(exposition, "holdfast_heartbeat_age_seconds", "gauge",
                  "Time since the stored heartbeat, or since the start if there is none.");
    expose_thousandths(exposition, NULL,
                       stored->ours && stored->heartbeat.set
                           ? controller->state.clock->wall - stored->heartbeat.at
                           : controller->state.clock->now - controller->started);
}

static void write_safety(struct exposition *exposition, const struct state *state)
{
    int64_t contested = state->clock->now < state->cluster.contested_until;

    TABLE_EACH (const struct namespace_record, record, &state->ledger.namespaces)
        contested += namespace_state_is_contested(record->owner);
    expose_gauge(exposition, "holdfast_contested_statuses",
                 "ConfigMaps that another controller, with other flags, keeps overwriting.",
                 contested);
    expose_gauge(exposition, "holdfast_late_statuses",
                 "Statuses that still say safe-to-disrupt, though that is no longer so.",
                 (int64_t)(state->consumers.exposed.count + state->consumers.covered.count));
}

static MUST_USE bool read_resident_pages(int64_t *pages)
{
    SCOPED(buffer_free) struct buffer statm = {0};
    struct error err;

    if (!file_read("/proc/self/statm", STATM_LIMIT, &statm, &err))
        return false;

    struct span rest = buffer_span(&statm), piece;

    span_take_piece(&rest, ' ', &piece);
    return span_take_piece(&rest, ' ', &piece) && span_to_integer(piece, pages);
}

static millis millis_of(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec / 1000;
}

static void write_process(struct exposition *exposition)
{
    struct rusage usage;
    int64_t pages;

    if (getrusage(RUSAGE_SELF, &usage) == 0) {
        expose_family(exposition, "process_cpu_seconds_total", "counter",
                      "Processor time that has been used.");
        expose_thousandths(exposition, NULL, millis_of(usage.ru_utime) + millis_of(usage.ru_stime));
    }
    if (read_resident_pages(&pages))
        expose_gauge(exposition, "process_resident_memory_bytes", "Memory that is in use.",
                     pages * sysconf(_SC_PAGESIZE));
}

void metrics_write(const struct controller *controller, struct buffer *out)
{
    struct exposition exposition = {.out = out};
    bool leads = controller_is_leading(controller);

    expose_family(&exposition, "holdfast_build_info", "gauge", "Always 1.");
    expose_integer(&exposition, LABELS("version", HOLDFAST_VERSION), 1);
    expose_gauge(&exposition, "holdfast_synced", "1 once the first lists are complete.",
                 controller->state.synced);
    expose_gauge(&exposition, "holdfast_leader", "1 on the replica that writes.", leads);
    expose_gauge(&exposition, "holdfast_throttled", "1 while writes are slowed down after a 429.",
                 workqueue_is_throttled(&controller->writer.queue));
    write_counters(&exposition, controller);
    write_watches(&exposition, controller);
    write_process(&exposition);

    /* From one replica only, so that a sum over all that are scraped counts each pod once. */
    if (leads) {
        write_heartbeat(&exposition, controller);
        write_safety(&exposition, &controller->state);
        metrics_write_cluster(controller, &exposition);
        metrics_write_nodes(&controller->state, &exposition);
        metrics_write_disruptions(&controller->state, &exposition);
        metrics_write_policies(&exposition, &controller->state.ledger);
    }
}

#include "cli/heartbeat.h"

#include "cli/command.h"
#include "reports/freshness.h"

#define USUAL_SYSTEM_NAMESPACE "holdfast-system"

const struct flag system_namespace_flags[] = {
    {"system-namespace", "NS", read_namespace, 0,
     "Where the controller's heartbeat is (default: " USUAL_SYSTEM_NAMESPACE
     ", or else the only namespace that has one)",
     0},
    {0},
};

/* A time in any form but the controller's own is someone's edit. */
static struct moment time_of(const struct published *cluster)
{
    struct moment at = cluster->stored.heartbeat;

    at.set = at.set && span_is(cluster->values[KEY_HEARTBEAT], time_format(at.at).text);
    return at;
}

static void judge(struct heartbeat *heartbeat, const char *namespace, millis now)
{
    const struct published *cluster = heartbeat->cluster;
    struct error *fault = &heartbeat->fault;

    heartbeat->at = cluster ? time_of(cluster) : (struct moment){0};
    heartbeat->freshness = heartbeat_is_fresh(heartbeat->at, now) ? FRESH : STALE;
    if (!cluster)
        error_format(fault, ERROR_MISSING, "no controller has published %s/" CLUSTER_NAME,
                     namespace);
    else if (!cluster->values[KEY_HEARTBEAT].data)
        error_format(fault, ERROR_STALE,
                     "the controller has withdrawn the heartbeat from %s/" CLUSTER_NAME
                     " (it has stopped, or cannot keep the statuses current)",
                     namespace);
    else if (heartbeat->freshness == STALE)
        error_format(fault, ERROR_STALE, "the heartbeat in %s/" CLUSTER_NAME " is stale (%s)",
                     namespace,
                     heartbeat->at.set ? time_format(heartbeat->at.at).text : "not a valid time");
}

/* The one in the usual namespace, or else the only one; NULL if there is neither. */
static const struct published *choose(struct array clusters)
{
    ARRAY_EACH (const struct published, cluster, clusters) {
        if (clusters.count == 1 || span_is(cluster->namespace, USUAL_SYSTEM_NAMESPACE))
            return cluster;
    }
    return NULL;
}

static void look_everywhere(struct heartbeat *heartbeat, struct session *session,
                            struct arena *arena)
{
    struct array found = {0};
    struct error ignored;
    bool listed = published_find(session, CLUSTER_NAME, NULL, &found, arena, &ignored);

    if (!heartbeat->cluster && choose(found)) {
        heartbeat->cluster = choose(found);
        heartbeat->is_assumed = !span_is(heartbeat->cluster->namespace, USUAL_SYSTEM_NAMESPACE);
        judge(heartbeat, heartbeat->cluster->namespace.data, session->loop.clock.wall);
        if (heartbeat->freshness == FRESH)
            return;
    }
    ARRAY_EACH (const struct published, cluster, found) {
        if (heartbeat_is_fresh(time_of(cluster), session->loop.clock.wall))
            ARRAY_ADD(struct published, &heartbeat->elsewhere, arena) = *cluster;
    }
    if (!heartbeat->cluster && (!listed || found.count > 1))
        heartbeat->freshness = FRESHNESS_UNKNOWN;
    if (!heartbeat->cluster && found.count > 1)
        error_format(&heartbeat->fault, ERROR_INVALID,
                     "%zu namespaces have a " CLUSTER_NAME
                     ", and no --system-namespace says which is the controller's",
                     found.count);
}

struct heartbeat heartbeat_find(struct session *session, const char *system_namespace,
                                struct arena *arena)
{
    const char *namespace = system_namespace ? system_namespace : USUAL_SYSTEM_NAMESPACE;
    struct heartbeat heartbeat = {.freshness = FRESHNESS_UNKNOWN};
    struct array found;
    struct error err;

    if (published_find(session, CLUSTER_NAME, namespace, &found, arena, &err)) {
        heartbeat.cluster = found.count > 0 ? found.items : NULL;
        judge(&heartbeat, namespace, session->loop.clock.wall);
    } else {
        error_format(&heartbeat.fault, err.kind,
                     "the heartbeat in %s/" CLUSTER_NAME " cannot be read: %s", namespace,
                     err.text);
    }
    if (!system_namespace && heartbeat.freshness != FRESH)
        look_everywhere(&heartbeat, session, arena);
    return heartbeat;
}

void heartbeat_notice_assumed(const struct heartbeat *heartbeat)
{
    if (heartbeat->is_assumed)
        notice("assuming that the controller runs in %s, which has the only " CLUSTER_NAME
               "; --system-namespace says where it runs",
               heartbeat->cluster->namespace.data);
}

void heartbeat_notice_elsewhere(const struct heartbeat *heartbeat)
{
    ARRAY_EACH (const struct published, cluster, heartbeat->elsewhere)
        notice("passing over the heartbeat in %s, which anyone with access there could have "
               "written; if the controller runs there, add --system-namespace=%s",
               cluster->namespace.data, cluster->namespace.data);
}

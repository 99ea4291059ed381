#include "cli/published.h"

#include <stdlib.h>

#include "cli/batch.h"
#include "wire/json.h"

#define HEARTBEAT_LIFE (3 * MINUTE)
#define HEARTBEAT_LEAD MINUTE
#define USUAL_SYSTEM_NAMESPACE "holdfast-system"

struct finder {
    struct array found;
    struct arena *arena;
};

static void begin_finding(void *context)
{
    ((struct finder *)context)->found.count = 0;
}

static bool keep(void *context, const void *body, struct error *err UNUSED)
{
    const struct configmap_body *configmap = body;
    struct finder *finder = context;
    struct arena *arena = finder->arena;
    struct published published = {arena_copy(arena, configmap->meta.namespace),
                                  .stored = stored_status_of(configmap)};

    if (!published.stored.ours)
        return true;
    ARRAY_EACH (const struct pair, pair, configmap->data) {
        struct pair *copy = array_push(&published.data, arena, sizeof *copy);

        *copy = (struct pair){arena_copy(arena, pair->key), arena_copy(arena, pair->value)};
        if (span_is(copy->key, "status.json"))
            published.json = copy->value;
    }
    *(struct published *)array_push(&finder->found, arena, sizeof published) = published;
    return true;
}

static int compare_namespaces(const void *a, const void *b)
{
    return span_compare(((const struct published *)a)->namespace,
                        ((const struct published *)b)->namespace);
}

bool published_find(struct session *session, const char *name, const char *namespace,
                    struct array *found, struct arena *arena, struct error *err)
{
    SCOPED(buffer_free) struct buffer selector = {0};
    struct finder finder = {.arena = arena};
    struct configmap_body body = {0};

    buffer_printf(&selector, "%s%s", BY_NAME(""), name);

    const struct collection named = {&configmap_resource, buffer_text(&selector), configmap_fields,
                                     sizeof body,         begin_finding,          .put = keep};

    if (!namespace) {
        if (!session_list(session, &named, NULL, &finder, err))
            return false;
    } else if (session_get(session, (struct object_ref){&configmap_resource, namespace, name},
                           configmap_fields, &body, arena, err)) {
        keep(&finder, &body, err);
    } else if (err->kind != ERROR_MISSING) {
        return false;
    }
    array_sort(finder.found, sizeof(struct published), compare_namespaces);
    ARRAY_EACH (const struct published, published, finder.found)
        *(struct published *)array_push(found, arena, sizeof *published) = *published;
    return true;
}

struct published *published_in(struct array found, struct span namespace)
{
    const struct published key = {.namespace = namespace};

    return found.count > 0 ? bsearch(&key, found.items, found.count, sizeof key, compare_namespaces)
                           : NULL;
}

/* A heartbeat from the future counts as none. */
static millis beat_of(const struct published *cluster, millis now)
{
    const struct moment *beat = &cluster->stored.heartbeat;

    return beat->set && beat->at - now <= HEARTBEAT_LEAD ? beat->at : 0;
}

bool published_cluster(struct session *session, const char *namespace,
                       const struct published **cluster, struct arena *arena, struct error *err)
{
    struct array found = {0};
    bool read = published_find(session, CLUSTER_NAME,
                               namespace ? namespace : USUAL_SYSTEM_NAMESPACE, &found, arena, err);

    if (!namespace && found.count == 0)
        read = published_find(session, CLUSTER_NAME, NULL, &found, arena, err);
    if (!read)
        return false;
    if (found.count == 0)
        return error_set(err, ERROR_MISSING, "no controller has published " CLUSTER_NAME);

    millis now = session->loop.clock.wall;

    *cluster = found.items;
    ARRAY_EACH (const struct published, published, found) {
        if (beat_of(published, now) > beat_of(*cluster, now))
            *cluster = published;
    }
    return true;
}

bool published_is_fresh(const struct published *cluster, millis now)
{
    return now - beat_of(cluster, now) <= HEARTBEAT_LIFE;
}

static const struct field config_fields[] = {
    FIELD_TEXTS("autoscalers", 0, struct published_config, autoscaler_names),
    FIELD_TEXT("maxHold", 0, struct published_config, max_hold),
    FIELD_TEXT("namespaces", 0, struct published_config, namespaces),
    FIELD_TEXT("spotNodes", 0, struct published_config, spot_nodes),
    {0},
};

bool published_read_config(const struct published *published, struct published_config *config,
                           struct arena *arena, struct error *err)
{
    static const struct field fields[] = {FIELD_GROUP("config", 0, config_fields), {0}};

    *config = (struct published_config){0};
    if (!json_read(published->json, fields, config, arena, err))
        return false;
    ARRAY_EACH (const struct span, name, config->autoscaler_names) {
        if (!read_autoscalers(arena_copy(arena, *name).data, &config->autoscalers, err))
            return false;
    }
    return config->autoscalers != 0 || error_set(err, ERROR_INVALID, "status.json has no config");
}

struct failed_pod {
    struct span name, reason;
};

struct failures {
    struct array examples;
};

static const struct field failed_pod_fields[] = {
    FIELD_TEXT("pod", 0, struct failed_pod, name),
    FIELD_TEXT("reason", 0, struct failed_pod, reason),
    {0},
};

static const struct field failures_fields[] = {
    FIELD_LIST("examples", 0, struct failures, examples, struct failed_pod, failed_pod_fields),
    {0},
};

struct span published_failure(const struct published *status, struct span pod, struct arena *arena)
{
    static const struct field fields[] = {FIELD_GROUP("failed", 0, failures_fields), {0}};
    struct failures failures = {0};
    struct error ignored;

    if (!json_read(status->json, fields, &failures, arena, &ignored))
        return (struct span){0};
    ARRAY_EACH (const struct failed_pod, failed, failures.examples) {
        if (span_equal(failed->name, pod))
            return failed->reason;
    }
    return (struct span){0};
}

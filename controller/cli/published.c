#include "cli/published.h"

#include <stdlib.h>

#include "cli/batch.h"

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
    for (enum status_key key = 0; key < STATUS_KEY_COUNT; key++) {
        const struct span *value = configmap_value(configmap, key);

        if (value)
            published.values[key] = arena_copy(arena, *value);
    }
    ARRAY_ADD(struct published, &finder->found, arena) = published;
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
    *found = finder.found;
    return true;
}

struct published *published_in(struct array found, struct span namespace)
{
    const struct published key = {.namespace = namespace};

    return found.count > 0 ? bsearch(&key, found.items, found.count, sizeof key, compare_namespaces)
                           : NULL;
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
        if (heartbeat_time(published->stored.heartbeat, now) >
            heartbeat_time((*cluster)->stored.heartbeat, now))
            *cluster = published;
    }
    return true;
}

bool published_read(const struct published *published, struct status_json *status,
                    struct arena *arena, struct error *err)
{
    return status_json_read(published->values[KEY_JSON], status, arena, err) &&
           (status_autoscalers(&status->config) != 0 ||
            error_set(err, ERROR_INVALID, "status.json has no config"));
}

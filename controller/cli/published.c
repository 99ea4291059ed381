#include "controller/cli/published.h"

#include <stdlib.h>

#include "controller/cli/batch.h"

#define HEARTBEAT_LIFE (3 * MINUTE)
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

    const struct listing listing = {
        "configmaps", NULL,   buffer_text(&selector), configmap_fields, sizeof body, begin_finding,
        keep,         &finder};

    if (!namespace) {
        if (!session_list(session, &listing, err))
            return false;
    } else if (session_get(session, "configmaps", namespace, name, configmap_fields, &body, arena,
                           err)) {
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

bool published_cluster(struct session *session, const char *namespace,
                       const struct published **cluster, struct arena *arena, struct error *err)
{
    struct array found = {0};
    struct error ignored;

    /* Someone who may not look everywhere may still be allowed to look in the usual place. */
    if (!published_find(session, CLUSTER_NAME, namespace, &found, arena, err) &&
        (namespace ||
         !published_find(session, CLUSTER_NAME, USUAL_SYSTEM_NAMESPACE, &found, arena, &ignored) ||
         found.count == 0))
        return false;
    if (found.count == 0)
        return error_set(err, ERROR_MISSING, "no controller has published " CLUSTER_NAME);

    *cluster = found.items;
    ARRAY_EACH (const struct published, published, found) {
        if (published->stored.heartbeat.at > (*cluster)->stored.heartbeat.at)
            *cluster = published;
    }
    return true;
}

bool published_is_fresh(const struct published *cluster, millis now)
{
    return cluster->stored.heartbeat.set && now - cluster->stored.heartbeat.at <= HEARTBEAT_LIFE;
}

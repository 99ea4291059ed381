#include "cli/published.h"

#include <stdlib.h>

#include "cli/batch.h"
#include "cli/command.h"
#include "objects/namespace.h"
#include "resources/labels.h"

#define USUAL_SYSTEM_NAMESPACE "holdfast-system"

struct finder {
    struct array found;
    struct arena *arena;
};

static void begin_configmaps(void *context)
{
    ((struct finder *)context)->found.count = 0;
}

static bool put_configmap(void *context, const void *body, struct error *err UNUSED)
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

bool published_find(struct session *session, const char *name, const char *namespace,
                    struct array *found, struct arena *arena, struct error *err)
{
    SCOPED(buffer_free) struct buffer selector = {0};
    struct finder finder = {.arena = arena};

    buffer_printf(&selector, "%s%s", BY_NAME(""), name);

    const struct collection named = {&configmap_resource, buffer_text(&selector),
                                     configmap_fields,    sizeof(struct configmap_body),
                                     begin_configmaps,    .put = put_configmap};

    if (!session_read(session, &named, namespace, namespace ? name : NULL, &finder, err) &&
        !(namespace && err->kind == ERROR_MISSING))
        return false;
    array_sort(finder.found, sizeof(struct published), span_compare_items);
    *found = finder.found;
    return true;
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

static void set_stale_reasons(struct array statuses, const char *stale_reason)
{
    ARRAY_EACH (struct published, status, statuses)
        status->stale_reason = stale_reason;
}

struct scope_check {
    const struct holdfast_selector *scope;
    struct array statuses;
};

static void begin_namespaces(void *context)
{
    set_stale_reasons(((struct scope_check *)context)->statuses, "outside --namespaces");
}

static bool put_namespace(void *context, const void *body, struct error *err UNUSED)
{
    const struct scope_check *check = context;
    const struct meta *meta = body;
    SCOPED(buffer_free) struct buffer labels = {0};

    if (check->statuses.count == 0)
        return true;

    struct published *status = bsearch(&meta->name, check->statuses.items, check->statuses.count,
                                       sizeof *status, span_compare_items);

    if (status &&
        labels_match(labels_pack(&labels, meta->labels.items, meta->labels.count), check->scope))
        status->stale_reason = NULL;
    return true;
}

/* Marks the statuses of namespaces that the scope does not select. */
static MUST_USE bool check_scope(struct session *session, const char *namespace,
                                 struct scope_check *check, struct error *err)
{
    static const struct collection namespaces = {&namespace_resource, NULL,
                                                 meta_only_fields,    sizeof(struct meta),
                                                 begin_namespaces,    .put = put_namespace};

    begin_namespaces(check);
    return session_read(session, &namespaces, NULL, namespace, check, err);
}

void published_check_stale(struct session *session, const struct published *cluster,
                           const char *namespace, struct array statuses, struct arena *arena)
{
    struct status_json live;
    struct selector_flag scope = {0};
    struct error err;

    if (!published_read(cluster, &live, arena, &err) ||
        !read_selector(arena_copy(arena, live.config.namespaces).data, &scope, &err)) {
        set_stale_reasons(statuses, CLUSTER_NAME " is broken");
        return;
    }
    if (scope.parsed &&
        !check_scope(session, namespace, &(struct scope_check){scope.parsed, statuses}, &err)) {
        notice("cannot tell what is within the controller's --namespaces: %s", err.text);
        set_stale_reasons(statuses, "may be outside --namespaces");
    }
    holdfast_selector_free(scope.parsed);
    ARRAY_EACH (struct published, status, statuses) {
        if (!status->stale_reason)
            status->stale_reason =
                status_stale_reason(&live, status->namespace, status->values[KEY_JSON]);
    }
}

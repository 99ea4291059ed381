#include "cli/freshness.h"

#include "cli/batch.h"
#include "cli/command.h"
#include "objects/namespace.h"
#include "resources/labels.h"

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
    struct published *status = published_in(check->statuses, meta->name);
    SCOPED(buffer_free) struct buffer labels = {0};

    if (status &&
        labels_match(labels_pack(&labels, meta->labels.items, meta->labels.count), check->scope))
        status->stale_reason = NULL;
    return true;
}

static MUST_USE bool check_scope(struct session *session, const char *namespace,
                                 struct scope_check *check, struct arena *arena, struct error *err)
{
    struct meta meta = {0};
    const struct collection namespaces = {&namespace_resource, NULL,
                                          meta_only_fields,    sizeof meta,
                                          begin_namespaces,    .put = put_namespace};

    if (!namespace)
        return session_list(session, &namespaces, NULL, check, err);
    begin_namespaces(check);
    return session_get(session, (struct object_ref){&namespace_resource, NULL, namespace},
                       meta_only_fields, &meta, arena, err) &&
           put_namespace(check, &meta, err);
}

void freshness_check(struct session *session, const struct published *cluster,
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
    if (scope.parsed && !check_scope(session, namespace,
                                     &(struct scope_check){scope.parsed, statuses}, arena, &err)) {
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

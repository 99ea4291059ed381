#include "cli/freshness.h"

#include "cli/batch.h"
#include "cli/command.h"
#include "objects/namespace.h"
#include "resources/labels.h"
#include "wire/json.h"
#include "wire/meta.h"

struct example {
    struct span namespace;
};

struct unpublished {
    int64_t count;
    struct array examples;
};

static const struct field example_fields[] = {
    FIELD_TEXT("namespace", 0, struct example, namespace),
    {0},
};

static const struct field unpublished_fields[] = {
    FIELD_INTEGER("namespaces", 0, struct unpublished, count),
    FIELD_LIST("examples", 0, struct unpublished, examples, struct example, example_fields),
    {0},
};

static const struct field cluster_fields[] = {
    FIELD_GROUP("unpublished", 0, unpublished_fields),
    {0},
};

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

/* As far as safe-to-disrupt depends on them. */
static bool has_same_settings(const struct published *status, const struct published_config *live,
                              struct arena *arena)
{
    struct published_config own;
    struct error ignored;

    return published_read_config(status, &own, arena, &ignored) &&
           own.autoscalers == live->autoscalers && span_equal(own.max_hold, live->max_hold);
}

static const char *unpublished_reason(const struct unpublished *unpublished, struct span namespace)
{
    ARRAY_EACH (const struct example, example, unpublished->examples) {
        if (span_equal(example->namespace, namespace))
            return "cannot be written";
    }
    return unpublished->count > (int64_t)unpublished->examples.count ? "may be unwritable" : NULL;
}

void freshness_check(struct session *session, const struct published *cluster,
                     const char *namespace, struct array statuses, struct arena *arena)
{
    struct published_config config;
    struct unpublished unpublished = {0};
    struct selector_flag scope = {0};
    struct error err;

    if (!published_read_config(cluster, &config, arena, &err) ||
        !json_read(cluster->json, cluster_fields, &unpublished, arena, &err) ||
        !read_selector(arena_copy(arena, config.namespaces).data, &scope, &err)) {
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
            status->stale_reason = unpublished_reason(&unpublished, status->namespace);
        if (!status->stale_reason && !has_same_settings(status, &config, arena))
            status->stale_reason = "written with other settings";
    }
}

#include "controller/cli/vouching.h"

#include "controller/cli/batch.h"
#include "controller/cli/command.h"
#include "core/labels.h"
#include "wire/json.h"
#include "wire/meta.h"

static const char outside[] = "outside --namespaces";

struct example {
    struct span namespace;
};

/* What holdfast-cluster says of the statuses that are not kept up to date. */
struct exceptions {
    struct span scope;
    int64_t unpublished;
    struct array examples;
};

static const struct field example_fields[] = {
    FIELD_TEXT("namespace", 0, struct example, namespace),
    {0},
};

static const struct field unpublished_fields[] = {
    FIELD_INTEGER("namespaces", 0, struct exceptions, unpublished),
    FIELD_LIST("examples", 0, struct exceptions, examples, struct example, example_fields),
    {0},
};

static const struct field config_fields[] = {
    FIELD_TEXT("namespaces", 0, struct exceptions, scope),
    {0},
};

static const struct field cluster_fields[] = {
    FIELD_GROUP("config", 0, config_fields),
    FIELD_GROUP("unpublished", 0, unpublished_fields),
    {0},
};

static void doubt_all(struct array statuses, const char *doubt)
{
    ARRAY_EACH (struct published, status, statuses)
        status->doubt = doubt;
}

struct scope_check {
    const struct holdfast_selector *scope;
    struct array statuses;
};

static void begin_namespaces(void *context)
{
    doubt_all(((struct scope_check *)context)->statuses, outside);
}

static bool put_namespace(void *context, const void *body, struct error *err UNUSED)
{
    const struct scope_check *check = context;
    const struct meta *meta = body;
    struct published *status = published_in(check->statuses, meta->name);
    SCOPED(buffer_free) struct buffer labels = {0};

    if (status &&
        labels_match(labels_pack(&labels, meta->labels.items, meta->labels.count), check->scope))
        status->doubt = NULL;
    return true;
}

/* One namespace is read by name, since a tenant may not list them. */
static MUST_USE bool check_scope(struct session *session, struct scope_check *check,
                                 struct arena *arena, struct error *err)
{
    const struct published *first = check->statuses.items;
    struct meta meta = {0};
    const struct listing listing = {"namespaces",     NULL,        NULL,
                                    meta_only_fields, sizeof meta, begin_namespaces,
                                    put_namespace,    check};

    if (check->statuses.count != 1)
        return session_list(session, &listing, err);
    begin_namespaces(check);
    return session_get(session, "namespaces", NULL, arena_copy(arena, first->namespace).data,
                       meta_only_fields, &meta, arena, err) &&
           put_namespace(check, &meta, err);
}

static void check_published(const struct exceptions *exceptions, struct array statuses)
{
    ARRAY_EACH (const struct example, example, exceptions->examples) {
        struct published *status = published_in(statuses, example->namespace);

        if (status)
            status->doubt = "cannot be written";
    }
    if (exceptions->unpublished <= (int64_t)exceptions->examples.count)
        return;
    ARRAY_EACH (struct published, status, statuses) {
        if (!status->doubt)
            status->doubt = "may be unwritable";
    }
}

void vouching_check(struct session *session, const struct published *cluster, struct array statuses,
                    struct arena *arena)
{
    struct exceptions exceptions = {0};
    struct selector_flag scope = {0};
    struct error err;

    if (!json_read(cluster->json, cluster_fields, &exceptions, arena, &err) ||
        !read_selector(arena_copy(arena, exceptions.scope).data, &scope, &err)) {
        doubt_all(statuses, CLUSTER_NAME " is broken");
        return;
    }
    if (scope.parsed &&
        !check_scope(session, &(struct scope_check){scope.parsed, statuses}, arena, &err)) {
        notice("cannot tell what is within the controller's --namespaces: %s", err.text);
        doubt_all(statuses, "may be outside --namespaces");
    }
    holdfast_selector_free(scope.parsed);
    check_published(&exceptions, statuses);
}

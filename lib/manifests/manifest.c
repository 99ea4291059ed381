#include "manifests/manifest.h"

#include <string.h>

#include "base/quote.h"
#include "manifests/manifest_kinds.h"

enum { LIST_DEPTH_LIMIT = 8 };

struct type {
    struct span api_version, kind;
};

struct identity {
    struct span name, name_prefix, namespace, uid;
    struct array owners;
};

struct reference {
    struct span kind, name;
    bool controller;
};

struct named {
    enum manifest_role role;
    size_t index;
    struct entry entry;
};

/* Where an object is: at the top of a file, or within Lists. */
struct scope {
    struct manifests *manifests;
    struct type implied; /* the items of a PodList need not say what they are */
    int depth;
};

static const struct field type_fields[] = {
    FIELD_TEXT("apiVersion", 0, struct type, api_version),
    FIELD_TEXT("kind", 0, struct type, kind),
    {0},
};

static const struct field reference_fields[] = {
    FIELD_TEXT("kind", 0, struct reference, kind),
    FIELD_TEXT("name", 0, struct reference, name),
    FIELD_FLAG("controller", 0, struct reference, controller),
    {0},
};

static const struct field identity_fields[] = {
    FIELD_TEXT("name", 0, struct identity, name),
    FIELD_TEXT("generateName", 0, struct identity, name_prefix),
    FIELD_TEXT("namespace", 0, struct identity, namespace),
    FIELD_TEXT("uid", 0, struct identity, uid),
    FIELD_LIST("ownerReferences", 0, struct identity, owners, struct reference, reference_fields),
    {0},
};

static struct span key_of(struct buffer *key, struct span kind, struct span namespace,
                          struct span name)
{
    buffer_printf(key, "%.*s/%.*s/%.*s", SPAN_ARGS(kind), SPAN_ARGS(namespace), SPAN_ARGS(name));
    return buffer_span(key);
}

static struct manifest *manifest_at(const struct manifests *manifests, const struct named *named)
{
    return (struct manifest *)manifests->by_role[named->role].items + named->index;
}

const struct manifest *manifests_find(const struct manifests *manifests, struct span kind,
                                      struct span namespace, struct span name)
{
    SCOPED(buffer_free) struct buffer key = {0};
    const struct named *named =
        TABLE_FIND(&manifests->by_name, struct named, key_of(&key, kind, namespace, name));

    return named ? manifest_at(manifests, named) : NULL;
}

bool manifests_have_owner(const struct manifests *manifests, const struct manifest *manifest)
{
    struct span name = manifest->owner_name;

    if (name.length == 0)
        return false;

    const struct manifest *owner =
        manifests_find(manifests, manifest->owner_kind, manifest->namespace, name);

    /* Suspending a CronJob does not stop the Job that it has started. */
    if (owner)
        return !span_is(manifest->owner_kind, "CronJob") || owner->workload.replicas > 0 ||
               manifest->workload.replicas == 0;

    /* `kubectl get deployments,pods` leaves out the ReplicaSet, whose name is NAME-HASH. */
    const char *dash = memrchr(name.data, '-', name.length);

    return dash && span_is(manifest->owner_kind, "ReplicaSet") &&
           manifests_find(manifests, SPAN("Deployment"), manifest->namespace,
                          (struct span){name.data, (size_t)(dash - name.data)});
}

/* Indexes the object that was just added. Of two with one name the later wins, as it does with
 * `kubectl apply`. */
static void index_by_name(struct manifests *manifests, const struct manifest *manifest,
                          enum manifest_role role)
{
    SCOPED(buffer_free) struct buffer text = {0};
    struct span key = key_of(&text, span_of(manifest->kind), manifest->namespace, manifest->name);
    struct named *named = TABLE_FIND(&manifests->by_name, struct named, key);

    if (named) {
        struct manifest *old = manifest_at(manifests, named);

        old->replaced = true;
        warnings_add(&manifests->warnings, manifest->place,
                     "%s %s replaces the one at line %zu of %s", manifest->kind,
                     QUOTED(manifest->name), old->place->line, old->place->file);
    } else {
        named = TABLE_ADD(&manifests->by_name, struct named, key);
    }
    named->role = role;
    named->index = manifests->by_role[role].count - 1;
}

static MUST_USE bool read_identity(const struct yaml_value *object, struct identity *identity,
                                   struct error *err)
{
    if (!yaml_bind(object, "metadata", identity_fields, identity, err))
        return false;
    if (identity->name.length + identity->name_prefix.length == 0)
        return place_error(object->place, err, "metadata.name is missing; give the object a name");
    if (span_contains(identity->name, "{{"))
        return place_error(place_of(identity->name), err, RENDER_FIRST);
    if (span_contains(identity->namespace, "{{"))
        return place_error(place_of(identity->namespace), err, RENDER_FIRST);
    if (span_contains(identity->namespace, "$"))
        return place_error(place_of(identity->namespace), err, SUBSTITUTE_FIRST);
    return true;
}

static MUST_USE bool add_object(struct manifests *manifests, const struct yaml_value *object,
                                const struct manifest_kind *kind, struct error *err)
{
    struct manifest *manifest =
        array_push(&manifests->by_role[kind->role], &manifests->arena, sizeof *manifest);
    struct identity identity = {0};

    if (!read_identity(object, &identity, err))
        return false;
    manifest->kind = kind->name;
    manifest->place = object->place;
    manifest->from_cluster = identity.uid.length > 0;
    manifest->name = identity.name.length > 0 ? identity.name : identity.name_prefix;
    if (kind->role == MANIFEST_WORKLOAD || kind->role == MANIFEST_LIMIT_RANGE)
        manifest->namespace =
            identity.namespace.length > 0 ? identity.namespace : span_of(manifests->namespace);
    ARRAY_EACH (const struct reference, owner, identity.owners) {
        if (owner->controller) {
            manifest->owner_kind = owner->kind;
            manifest->owner_name = owner->name;
        }
    }
    if (!kind->read(object, manifest, manifests, err))
        return false;
    if (identity.name.length > 0)
        index_by_name(manifests, manifest, kind->role);
    return true;
}

/* Whether the type is List, or a list such as PodList. Sets `item` to the type of the items. */
static bool is_list(struct type type, struct type *item)
{
    struct span suffix = type.kind;
    struct span name = span_take(&suffix, suffix.length - MIN(suffix.length, strlen("List")));
    const struct manifest_kind *kind = manifest_kind_of(type.api_version, name);

    if (!span_is(suffix, "List"))
        return false;
    *item = kind ? (struct type){type.api_version, span_of(kind->name)} : (struct type){0};
    return kind || name.length == 0;
}

static bool visit_object(const struct yaml_value *object, void *context, struct error *err)
{
    const struct scope *scope = context;
    struct scope inner = {scope->manifests, .depth = scope->depth + 1};
    struct type type = scope->implied;

    if (scope->depth > LIST_DEPTH_LIMIT)
        return place_error(object->place, err, "Lists are nested deeper than %d levels",
                           LIST_DEPTH_LIMIT);
    if (!yaml_bind(object, "", type_fields, &type, err))
        return false;
    if (type.kind.length == 0)
        return place_error(object->place, err,
                           "kind is missing; add it, or leave out what is not a manifest");
    if (span_contains(type.kind, "{{"))
        return place_error(place_of(type.kind), err, RENDER_FIRST);
    if (is_list(type, &inner.implied))
        return yaml_each_item(object, "items", visit_object, &inner, err);

    const struct manifest_kind *kind = manifest_kind_of(type.api_version, type.kind);

    if (kind && !span_is(type.kind, kind->name))
        return place_error(place_of(type.kind), err, "%s is not a kind; write %s",
                           QUOTED(type.kind), kind->name);
    if (kind)
        return add_object(scope->manifests, object, kind, err);
    if (yaml_holds_list(object, "containers"))
        warnings_add(&scope->manifests->warnings, object->place,
                     "kind %s of %s is not counted, though it seems to hold a pod template",
                     QUOTED(type.kind), QUOTED(type.api_version));
    return true;
}

bool manifests_add(struct manifests *manifests, const char *file, struct span text,
                   struct error *err)
{
    return yaml_each_document(text, arena_copy(&manifests->arena, span_of(file)).data,
                              &manifests->arena, visit_object,
                              &(struct scope){.manifests = manifests}, err);
}

void manifests_free(struct manifests *manifests)
{
    TABLE_EACH (struct named, named, &manifests->by_name)
        TABLE_REMOVE(&manifests->by_name, named);
    table_free(&manifests->by_name);
    buffer_free(&manifests->warnings.lines);
    arena_free(&manifests->arena);
}

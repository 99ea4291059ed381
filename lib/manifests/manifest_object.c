#include "manifests/manifest_object.h"

#include "base/quote.h"
#include "manifests/custom_workload.h"
#include "manifests/manifest_kinds.h"
#include "manifests/pod_signs.h"
#include "resources/labels.h"

struct identity {
    struct span name, name_prefix, namespace, uid;
    struct array owners; /* of struct owner_reference */
};

struct owner_reference {
    struct reference reference;
    bool controller;
};

static const struct field owner_fields[] = {
    FIELD_TEXT("apiVersion", 0, struct owner_reference, reference.api_version),
    FIELD_TEXT("kind", 0, struct owner_reference, reference.kind),
    FIELD_TEXT("name", 0, struct owner_reference, reference.name),
    FIELD_FLAG("controller", 0, struct owner_reference, controller),
    {0},
};

static const struct field identity_fields[] = {
    FIELD_TEXT("name", 0, struct identity, name),
    FIELD_TEXT("generateName", 0, struct identity, name_prefix),
    FIELD_TEXT("namespace", 0, struct identity, namespace),
    FIELD_TEXT("uid", 0, struct identity, uid),
    FIELD_LIST("ownerReferences", 0, struct identity, owners, struct owner_reference, owner_fields),
    {0},
};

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

static bool is_selected(const struct manifests *manifests, const struct yaml_value *object)
{
    if (!manifests->selector)
        return true;

    SCOPED(buffer_free) struct buffer packed = {0};
    struct array labels = yaml_select(object, SPAN("metadata.labels.*"));

    ARRAY_EACH (const struct yaml_value, label, labels) {
        labels_pack_text(&packed, label->place->key);
        labels_pack_text(&packed, yaml_peek(label));
    }
    return labels_match(buffer_span(&packed), manifests->selector);
}

static struct manifest begin_manifest(const struct manifests *manifests,
                                      const struct yaml_value *object, struct object_type type,
                                      const struct identity *identity)
{
    struct manifest manifest = {
        .api_version = type.api_version,
        .kind = type.kind,
        .namespace =
            identity->namespace.length > 0 ? identity->namespace : span_of(manifests->namespace),
        .name = identity->name.length > 0 ? identity->name : identity->name_prefix,
        .place = object->place,
        .from_cluster = identity->uid.length > 0,
        .unselected = !is_selected(manifests, object),
    };

    ARRAY_EACH (const struct owner_reference, owner, identity->owners) {
        if (owner->controller)
            manifest.owner = owner->reference;
    }
    return manifest;
}

static MUST_USE bool add_built_in(struct manifests *manifests, const struct yaml_value *object,
                                  struct object_type type, const struct manifest_kind *kind,
                                  struct error *err)
{
    struct identity identity = {0};

    if (!span_is(type.kind, kind->name))
        return place_error(place_of(type.kind), err, "%s is not a kind; write %s",
                           QUOTED(type.kind), kind->name);
    if (!read_identity(object, &identity, err))
        return false;

    struct manifest manifest = begin_manifest(manifests, object, type, &identity);

    if (kind->cluster_wide)
        manifest.namespace = SPAN("");
    if (!kind->read(object, &manifest, manifests, err))
        return false;
    manifests_add(manifests, kind->role, &manifest, identity.name.length > 0);
    return true;
}

static MUST_USE bool add_custom(struct manifests *manifests, const struct yaml_value *object,
                                struct object_type type, const struct kind_row *row,
                                struct error *err)
{
    struct identity identity = {0};

    if (!read_identity(object, &identity, err))
        return false;

    struct manifest manifest = begin_manifest(manifests, object, type, &identity);

    if (!custom_workload_read(object, row, &manifest, manifests, err))
        return false;
    manifests_add(manifests, MANIFEST_WORKLOAD, &manifest, identity.name.length > 0);
    return true;
}

/* An object that is not counted is still kept: to be reported, or for others to refer to.
 * Its metadata need not be valid. */
static MUST_USE bool add_uncounted(struct manifests *manifests, const struct yaml_value *object,
                                   struct object_type type, bool may_have_pods, struct error *err)
{
    struct identity identity = {0};
    struct error ignored;
    bool named = read_identity(object, &identity, &ignored) && identity.name.length > 0;
    struct manifest manifest = begin_manifest(manifests, object, type, &identity);

    if (may_have_pods && !pod_signs_find(object, &manifest, err))
        return false;
    manifests_add(manifests, MANIFEST_WORKLOAD, &manifest, named);
    return true;
}

bool manifests_add_object(struct manifests *manifests, const struct yaml_value *object,
                          struct object_type type, struct error *err)
{
    const struct manifest_kind *kind = manifest_kind_of(type.api_version, type.kind);

    if (kind)
        return add_built_in(manifests, object, type, kind, err);

    const struct kind_row *row =
        kind_table_find(manifests->custom_kinds, api_group(type.api_version, type.kind), type.kind);

    if (row && row->pods.count > 0)
        return add_custom(manifests, object, type, row, err);
    return add_uncounted(manifests, object, type, !row, err);
}

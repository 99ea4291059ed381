#include "controller/pod_patch.h"

#include "objects/patch.h"
#include "wire/meta.h"

void pod_patch_send(const struct client *client, struct call *call, const char *namespace,
                    const char *name, const struct pod_facts *pod, const struct verdict *verdict)
{
    SCOPED(buffer_free) struct buffer path = {0};
    SCOPED(buffer_free) struct buffer body = {0};

    buffer_printf(&path, "/api/v1/namespaces/%s/pods/%s?fieldManager=holdfast", namespace, name);
    patch_write(&body, pod, verdict);
    client_send(client, call,
                &(struct request){"PATCH", buffer_text(&path), ACCEPT_METADATA, PATCH_CONTENT_TYPE,
                                  buffer_span(&body), .idle_timeout = REQUEST_TIMEOUT});
}

bool pod_patch_read(const struct reply *reply, const struct verdict *verdict,
                    uint64_t *resource_version, struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};

    if (!reply_read(reply, meta_only_fields, &meta, &arena, err))
        return false;

    /* A mutating webhook can accept a patch and undo it in the same breath. */
    struct pod_annotations annotations =
        pod_annotations_read(meta.annotations.items, meta.annotations.count);

    if (annotations.listed != verdict->keys || held_keys(&annotations) != verdict->keys ||
        annotations.odd_marker)
        return error_set(err, ERROR_REFUSED,
                         "the server accepted the patch and did not store it; an admission webhook "
                         "or policy undoes it");
    *resource_version = resource_version_of(meta.resource_version);
    return true;
}

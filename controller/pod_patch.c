#include "controller/pod_patch.h"

#include "model/patch.h"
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
                                  buffer_span(&body), .patience = PATIENCE});
}

bool pod_patch_read(const struct reply *reply, const struct verdict *verdict, uint64_t *version,
                    struct error *err)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct meta meta = {0};

    if (!reply_read(reply, meta_only_fields, &meta, &arena, err))
        return false;

    /* A mutating webhook can accept a patch and undo it in the same breath. */
    struct marks marks = marks_read(meta.annotations.items, meta.annotations.count);

    if (marks.listed != verdict->keys || marks_held(&marks) != verdict->keys || marks.odd_marker)
        return error_set(err, ERROR_REFUSED,
                         "the server accepted the patch and did not store it; an admission webhook "
                         "or policy undoes it");
    *version = version_of(meta.version);
    return true;
}

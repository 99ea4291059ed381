#include "reconcile/pod_patch.h"

#include "objects/patch.h"
#include "objects/pod.h"

struct request pod_patch_request(struct buffer *body, const char *namespace, const char *name,
                                 const struct pod_facts *pod, const struct verdict *verdict)
{
    patch_write(body, pod, verdict);
    return (struct request){"PATCH",
                            {&pod_resource, namespace, name},
                            "fieldManager=holdfast",
                            .content_type = PATCH_CONTENT_TYPE,
                            .body = buffer_span(body),
                            .accept = ACCEPT_METADATA};
}

bool pod_patch_check(const struct meta *meta, const struct verdict *verdict, struct error *err)
{
    struct pod_annotations stored =
        pod_annotations_read(meta->annotations.items, meta->annotations.count);

    if (stored.listed == verdict->keys && held_keys(&stored) == verdict->keys && !stored.odd_marker)
        return true;
    return error_set(err, ERROR_REFUSED,
                     "the server accepted the patch and did not store it; an admission webhook "
                     "or policy undoes it");
}

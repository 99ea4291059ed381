#include "model/node.h"

#include "core/labels.h"

static const struct field status_fields[] = {
    FIELD_QUANTITIES("allocatable", 2, struct node_body, allocatable),
    {0},
};

const struct field node_fields[] = {
    FIELD_OBJECT("metadata", 1, struct node_body, meta, meta_fields),
    FIELD_GROUP("status", 3, status_fields),
    {0},
};

struct node_view node_view_of(struct viewer *viewer, const struct node_body *body)
{
    const struct meta *meta = &body->meta;
    struct holdfast_pod *list = viewer_begin(viewer);

    /* The requests of a pod with one container are simply that container's list, sorted. */
    viewer_add_list(viewer, holdfast_pod_add_container(list, HOLDFAST_ROLE_CONTAINER),
                    HOLDFAST_SOURCE_SPEC, body->allocatable);
    return (struct node_view){
        .name = meta->name,
        .version = version_of(meta->version),
        .labels = labels_pack(&viewer->labels, meta->labels.items, meta->labels.count),
        .allocatable = holdfast_pod_compute(list, 0),
    };
}

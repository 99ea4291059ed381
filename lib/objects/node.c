#include "objects/node.h"

#include "resources/labels.h"

const struct api_resource node_resource = {"", "v1", "nodes", .custom = false};

static const struct field status_fields[] = {
    FIELD_QUANTITIES("allocatable", 2, struct node_body, allocatable),
    {0},
};

const struct field node_fields[] = {
    FIELD_OBJECT("metadata", 1, struct node_body, meta, meta_fields),
    FIELD_GROUP("status", 3, status_fields),
    {0},
};

struct node_view node_view_of(struct decode_scratch *scratch, const struct node_body *body)
{
    const struct meta *meta = &body->meta;
    struct holdfast_pod *list = decode_scratch_begin(scratch);

    /* To parse and sort the list, treat it as the requests of a pod with one container. */
    decode_scratch_add_list(scratch, holdfast_pod_add_container(list, HOLDFAST_ROLE_CONTAINER),
                            HOLDFAST_SOURCE_SPEC, body->allocatable);
    return (struct node_view){
        .name = meta->name,
        .resource_version = resource_version_of(meta->resource_version),
        .labels = labels_pack(&scratch->labels, meta->labels.items, meta->labels.count),
        .allocatable = holdfast_pod_compute(list, 0),
    };
}

#include "objects/namespace.h"

#include "resources/labels.h"

const struct api_resource namespace_resource = {"", "v1", "namespaces", .custom = false};

struct namespace_view namespace_view_of(struct decode_scratch *scratch, const struct meta *meta)
{
    return (struct namespace_view){
        .name = meta->name,
        .resource_version = resource_version_of(meta->resource_version),
        .terminating = meta->deleted.set,
        .labels = labels_pack(&scratch->labels, meta->labels.items, meta->labels.count),
        .annotations = meta->annotations.items,
        .annotation_count = meta->annotations.count,
    };
}

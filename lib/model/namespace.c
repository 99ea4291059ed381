#include "model/namespace.h"

#include "core/labels.h"

struct namespace_view namespace_view_of(struct viewer *viewer, const struct meta *meta)
{
    return (struct namespace_view){
        .name = meta->name,
        .version = version_of(meta->version),
        .terminating = meta->deleted.set,
        .labels = labels_pack(&viewer->labels, meta->labels.items, meta->labels.count),
        .annotations = meta->annotations.items,
        .annotation_count = meta->annotations.count,
    };
}

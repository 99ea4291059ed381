#include "model/namespace.h"

#include "core/labels.h"

struct namespace_view namespace_view_of(const struct meta *meta, struct buffer *scratch)
{
    return (struct namespace_view){
        .name = meta->name,
        .version = version_of(meta->version),
        .terminating = meta->deleted.set,
        .labels = labels_pack(scratch, meta->labels.items, meta->labels.count),
        .annotations = meta->annotations.items,
        .annotation_count = meta->annotations.count,
    };
}

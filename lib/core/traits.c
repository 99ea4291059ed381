#include "core/traits.h"

#include <stdlib.h>
#include <string.h>

#include "core/labels.h"

/* What is shared is this, then the kind, the placement and the keys. */
struct lengths {
    size_t owner_kind, placement;
};

static void add_texts(struct buffer *out, struct span labels, bool values)
{
    for (struct holdfast_label label; labels_take(&labels, &label);)
        labels_pack_text(out, span_of(values ? label.value : label.key));
}

void traits_keep(struct kept_traits *kept, struct pod_traits traits, struct pool *pool,
                 struct buffer *scratch)
{
    struct lengths lengths = {traits.owner_kind.length, traits.placement.length};

    buffer_clear(scratch);
    buffer_add(scratch, (struct span){(const char *)&lengths, sizeof lengths});
    buffer_add(scratch, traits.owner_kind);
    buffer_add(scratch, traits.placement);
    add_texts(scratch, traits.labels, false);
    pool_assign(pool, &kept->common, buffer_span(scratch));

    buffer_clear(scratch);
    add_texts(scratch, traits.labels, true);
    free(kept->values);
    kept->values = NULL;
    if (scratch->length > 0)
        kept->values = span_copy((struct span){scratch->data, scratch->length - 1});
}

static struct span join_labels(struct buffer *labels, struct span keys, const char *value)
{
    buffer_clear(labels);
    for (struct span key; keys.length > 0 && span_take_piece(&keys, '\0', &key);) {
        labels_pack_text(labels, key);
        labels_pack_text(labels, span_of(value));
        value += strlen(value) + 1;
    }
    return buffer_span(labels);
}

struct pod_traits traits_recall(const struct kept_traits *kept, struct buffer *labels)
{
    struct span rest = shared_span(kept->common);
    struct pod_traits traits = {0};
    struct lengths lengths;

    memcpy(&lengths, span_take(&rest, sizeof lengths).data, sizeof lengths);
    traits.owner_kind = span_take(&rest, lengths.owner_kind);
    traits.placement = span_take(&rest, lengths.placement);
    if (labels)
        traits.labels = join_labels(labels, rest, kept->values);
    return traits;
}

void traits_free(struct kept_traits *kept, struct pool *pool)
{
    pool_put(pool, kept->common);
    free(kept->values);
}

#include "ledger/selector_inputs.h"

#include <stdlib.h>
#include <string.h>

#include "resources/labels.h"

/* What is shared is this, then the kind, the placement, the tolerations and the keys. */
struct head {
    size_t owner_kind, placement, tolerations; /* their lengths */
    millis active_deadline, grace_period;
    struct stuck stuck;
};

static void add_texts(struct buffer *out, struct span labels, bool values)
{
    for (struct holdfast_label label; labels_take(&labels, &label);)
        labels_pack_text(out, span_of(values ? label.value : label.key));
}

/* `kept` has as many texts as `values`. */
static bool are_same_values(const char *kept, struct span values)
{
    for (struct span value; values.length > 0 && span_take_piece(&values, '\0', &value);) {
        if (!span_is(value, kept))
            return false;
        kept += value.length + 1;
    }
    return true;
}

bool selector_inputs_store(struct stored_selector_inputs *kept, struct selector_inputs inputs,
                           struct pool *pool, struct buffer *scratch)
{
    struct head head = {inputs.owner_kind.length,  inputs.placement.length,
                        inputs.tolerations.length, inputs.active_deadline,
                        inputs.grace_period,       inputs.stuck};

    buffer_clear(scratch);
    buffer_add(scratch, (struct span){(const char *)&head, sizeof head});
    buffer_add(scratch, inputs.owner_kind);
    buffer_add(scratch, inputs.placement);
    buffer_add(scratch, inputs.tolerations);
    add_texts(scratch, inputs.labels, false);

    bool is_same = span_equal(shared_span(kept->common), buffer_span(scratch));

    if (!is_same)
        pool_assign(pool, &kept->common, buffer_span(scratch));
    buffer_clear(scratch);
    add_texts(scratch, inputs.labels, true);
    if (is_same && are_same_values(kept->values, buffer_span(scratch)))
        return false;
    free(kept->values);
    kept->values = NULL;
    if (scratch->length > 0)
        kept->values = span_copy((struct span){scratch->data, scratch->length - 1});
    return true;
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

struct selector_inputs selector_inputs_load(const struct stored_selector_inputs *kept,
                                            struct buffer *labels)
{
    struct span rest = shared_span(kept->common);
    struct selector_inputs inputs = {0};
    struct head head;

    memcpy(&head, span_take(&rest, sizeof head).data, sizeof head);
    inputs.owner_kind = span_take(&rest, head.owner_kind);
    inputs.placement = span_take(&rest, head.placement);
    inputs.tolerations = span_take(&rest, head.tolerations);
    inputs.active_deadline = head.active_deadline;
    inputs.grace_period = head.grace_period;
    inputs.stuck = head.stuck;
    if (labels)
        inputs.labels = join_labels(labels, rest, kept->values);
    return inputs;
}

void selector_inputs_free(struct stored_selector_inputs *kept, struct pool *pool)
{
    pool_put(pool, kept->common);
    free(kept->values);
}

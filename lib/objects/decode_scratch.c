#include "objects/decode_scratch.h"

struct holdfast_pod *decode_scratch_begin(struct decode_scratch *scratch)
{
    if (!scratch->pod)
        scratch->pod = holdfast_pod_new();
    holdfast_pod_clear(scratch->pod);
    arena_clear(&scratch->arena);
    return scratch->pod;
}

/* The API server validates quantities, so parsing should not fail. If it does, the amount becomes
 * the maximum. That marks the totals as inexact, and we keep the object. */
void decode_scratch_add_list(struct decode_scratch *scratch, size_t container,
                             enum holdfast_source source, struct array list)
{
    ARRAY_EACH (const struct pair, pair, list) {
        holdfast_quantity amount;

        if (!holdfast_quantity_parse(pair->value.data, pair->value.length, &amount))
            amount = HOLDFAST_QUANTITY_MAX;
        holdfast_pod_request(scratch->pod, container, source, pair->key.data, pair->key.length,
                             amount);
    }
}

void decode_scratch_free(struct decode_scratch *scratch)
{
    holdfast_pod_free(scratch->pod);
    arena_free(&scratch->arena);
    buffer_free(&scratch->labels);
    buffer_free(&scratch->placement);
    buffer_free(&scratch->tolerations);
    buffer_free(&scratch->taints);
}

#include "objects/meta_edit.h"

#include "wire/json.h"

#define LAST_APPLIED_KEY "kubectl.kubernetes.io/last-applied-configuration"

void pairs_set(struct array *pairs, struct pair edit, struct arena *arena)
{
    struct array kept = {0};

    ARRAY_EACH (const struct pair, pair, *pairs) {
        if (!span_equal(pair->key, edit.key))
            ARRAY_ADD(struct pair, &kept, arena) = *pair;
    }
    if (edit.value.data)
        ARRAY_ADD(struct pair, &kept, arena) = edit;
    *pairs = kept;
}

static void apply_pairs(struct array *live, struct array last, struct array wanted,
                        struct arena *arena)
{
    ARRAY_EACH (const struct pair, pair, last)
        pairs_set(live, (struct pair){.key = pair->key}, arena);
    ARRAY_EACH (const struct pair, pair, wanted)
        pairs_set(live, *pair, arena);
}

void meta_apply(struct meta *live, const struct meta *wanted, struct arena *arena)
{
    const struct span *json = pairs_find(live->annotations, LAST_APPLIED_KEY);
    struct meta last = {0};
    struct error ignored;

    if (json && !json_read(*json, meta_only_fields, &last, arena, &ignored))
        last = (struct meta){0};
    apply_pairs(&live->labels, last.labels, wanted->labels, arena);
    apply_pairs(&live->annotations, last.annotations, wanted->annotations, arena);
}

#include "manifests/limit_ranges.h"

/* As many as the four lists of one LimitRange can name. */
enum { RESOURCES_LIMIT = 4 * AMOUNTS_LIMIT };

struct folded {
    struct limit_range range;
    struct entry entry;
};

/* Keeps the higher (`sign` 1) or the lower (-1) bound for each resource. */
static void tighten(struct array *bounds, struct array more, int sign, struct arena *arena)
{
    amounts_fill(bounds, more, arena);
    ARRAY_EACH (struct amount, bound, *bounds) {
        const struct amount *other = amounts_find(more, bound->name);

        if (other && sign * (other->value - bound->value) > 0)
            *bound = *other;
    }
}

bool limit_ranges_fold(struct limit_ranges *ranges, const struct manifests *manifests,
                       struct error *err)
{
    ARRAY_EACH (const struct manifest, each, manifests->by_role[MANIFEST_LIMIT_RANGE]) {
        if (each->replaced)
            continue;

        struct folded *folded = TABLE_FIND(&ranges->by_namespace, struct folded, each->namespace);

        if (!folded)
            folded = TABLE_ADD(&ranges->by_namespace, struct folded, each->namespace);
        resources_fill(&folded->range.defaults, &each->limit_range.defaults, &ranges->arena);
        tighten(&folded->range.min, each->limit_range.min, 1, &ranges->arena);
        tighten(&folded->range.max, each->limit_range.max, -1, &ranges->arena);

        /* Every resource that a LimitRange names has a default request. */
        if (folded->range.defaults.requests.count > RESOURCES_LIMIT)
            return place_error(each->place, err,
                               "the LimitRanges of this namespace name more than %d resources",
                               RESOURCES_LIMIT);
    }
    return true;
}

const struct limit_range *limit_ranges_of(const struct limit_ranges *ranges, struct span namespace)
{
    static const struct limit_range none;
    const struct folded *folded = TABLE_FIND(&ranges->by_namespace, struct folded, namespace);

    return folded ? &folded->range : &none;
}

void limit_ranges_free(struct limit_ranges *ranges)
{
    TABLE_EACH (struct folded, folded, &ranges->by_namespace)
        TABLE_REMOVE(&ranges->by_namespace, folded);
    table_free(&ranges->by_namespace);
    arena_free(&ranges->arena);
}

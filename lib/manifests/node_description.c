#include "manifests/node_description.h"

/* What a number must be, from all the comparisons on one key. */
struct bounds {
    int64_t above, below; /* -1 for none */
};

static int compare_requirements(const void *left, const void *right)
{
    const struct expression *a = left, *b = right;

    return strcmp(a->key.data, b->key.data);
}

static void begin_requirement(struct buffer *out, const char *prefix, const char *key)
{
    buffer_printf(out, "%s%s%s", out->length > 0 ? "," : "", prefix, key);
}

static void add_exceptions(struct buffer *out, const char *key, struct array values)
{
    const struct span *first = values.items;

    array_sort(values, sizeof *first, span_compare_items);
    begin_requirement(out, "", key);
    ARRAY_EACH (const struct span, value, values) {
        if (value == first || !span_equal(value[-1], *value))
            buffer_printf(out, "%s%s", value == first ? " notin (" : ",", value->data);
    }
    buffer_add_text(out, ")");
}

/* Describes one key, from all the requirements on it and the value that the node has. */
static void add_key(struct buffer *out, struct array requirements, const char *key,
                    struct span value)
{
    SCOPED(arena_free) struct arena arena = {0};
    struct array exceptions = {0};
    struct bounds bounds = {-1, -1};
    bool exists = false;

    ARRAY_EACH (const struct expression, requirement, requirements) {
        const struct span *values = requirement->values.items;
        int64_t number;

        if (span_is(requirement->op, "In")) {
            begin_requirement(out, "", key);
            buffer_printf(out, "=%s", value.data);
            return;
        }
        if (span_is(requirement->op, "DoesNotExist")) {
            begin_requirement(out, "!", key);
            return;
        }
        exists |= span_is(requirement->op, "Exists");
        if (span_is(requirement->op, "Gt") && span_to_integer(*values, &number))
            bounds.above = MAX(bounds.above, number);
        if (span_is(requirement->op, "Lt") && span_to_integer(*values, &number))
            bounds.below = bounds.below < 0 ? number : MIN(bounds.below, number);
        for (size_t i = 0; span_is(requirement->op, "NotIn") && i < requirement->values.count; i++)
            ARRAY_ADD(struct span, &exceptions, &arena) = values[i];
    }
    if (bounds.above >= 0) {
        begin_requirement(out, "", key);
        buffer_printf(out, ">%lld", (long long)bounds.above);
    }
    if (bounds.below >= 0) {
        begin_requirement(out, "", key);
        buffer_printf(out, "<%lld", (long long)bounds.below);
    }
    if (exists && bounds.above < 0 && bounds.below < 0)
        begin_requirement(out, "", key);
    if (exceptions.count > 0)
        add_exceptions(out, key, exceptions);
}

struct span node_describe(const struct label_space *space, const struct array *domains,
                          const size_t *node, struct array requirements, struct arena *arena)
{
    SCOPED(buffer_free) struct buffer out = {0};
    struct expression *items = requirements.items;

    array_sort(requirements, sizeof *items, compare_requirements);
    for (size_t start = 0, end = 0; start < requirements.count; start = end) {
        const char *name = items[start].key.data;
        const struct label_key *key = TABLE_FIND(&space->by_name, struct label_key, span_of(name));

        while (end < requirements.count && compare_requirements(&items[start], &items[end]) == 0)
            end++;
        if (domains[key->index].count > 1)
            add_key(&out, (struct array){items + start, .count = end - start}, name,
                    ARRAY_AT(struct span, key->samples, node[key->index]));
    }
    return arena_copy(arena, buffer_span(&out));
}

#include "policy/placement.h"

#include <string.h>

#include "base/arena.h"
#include "resources/labels.h"

/* Each record is one of these, then a key and `count` values, each ending in NUL. */
struct head {
    uint32_t op, count;
};

enum { OP_TERM = UINT8_MAX };

void placement_add_term(struct buffer *packed)
{
    placement_add(packed, (enum holdfast_operator)OP_TERM, SPAN(""), NULL, 0);
}

void placement_add(struct buffer *packed, enum holdfast_operator op, struct span key,
                   const struct span *values, size_t count)
{
    struct head head = {op, (uint32_t)count};

    buffer_add(packed, (struct span){(const char *)&head, sizeof head});
    labels_pack_text(packed, key);
    for (size_t i = 0; i < count; i++)
        labels_pack_text(packed, values[i]);
}

static const char *take_text(struct span *packed)
{
    struct span text = {0};

    span_take_piece(packed, '\0', &text);
    return text.data;
}

/* Narrows the selector by the requirements up to the next term, and takes that term's record too.
 * False if one of them is malformed: the scheduler then passes over the term. */
static bool take_requirements(struct span *packed, struct holdfast_selector *selector, bool *more)
{
    SCOPED(arena_free) struct arena arena = {0};
    bool valid = true;

    for (*more = false; packed->length > 0 && !*more;) {
        struct head head;

        memcpy(&head, span_take(packed, sizeof head).data, sizeof head);

        const char *key = take_text(packed);
        const char **values = arena_alloc(&arena, head.count * sizeof *values);

        for (size_t i = 0; i < head.count; i++)
            values[i] = take_text(packed);
        *more = head.op == OP_TERM;
        valid &= *more || holdfast_selector_require(selector, key, (enum holdfast_operator)head.op,
                                                    values, head.count);
    }
    return valid;
}

bool placement_may_match(struct span packed, const struct holdfast_selector *selector)
{
    if (packed.length == 0)
        return !holdfast_selector_is_empty(selector);

    struct holdfast_selector *common = holdfast_selector_intersect(selector, selector);
    bool more, matches = false;
    bool valid = take_requirements(&packed, common, &more);

    while (valid && more && !matches) {
        struct holdfast_selector *term = holdfast_selector_intersect(common, selector);

        matches = take_requirements(&packed, term, &more) && !holdfast_selector_is_empty(term);
        holdfast_selector_free(term);
    }
    holdfast_selector_free(common);
    return matches;
}

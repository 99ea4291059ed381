/* The input is two selectors and then labels, a line each. */
#include "fuzz.h"
#include "resources/labels.h"

static void check_pair(struct holdfast_selector *const sides[2], struct span rest)
{
    struct holdfast_selector *both = holdfast_selector_intersect(sides[0], sides[1]);
    SCOPED(buffer_free) struct buffer packed = {0};
    struct pair labels[] = {{.key = SPAN("a")}, {.key = SPAN("b")}, {.key = SPAN("x.io/c")}};
    size_t count = 0;

    while (count < COUNT_OF(labels) && span_take_piece(&rest, '\n', &labels[count].value))
        count++;

    struct span all = labels_pack(&packed, labels, count);
    bool matches = labels_match(all, both);

    assert(matches == (labels_match(all, sides[0]) && labels_match(all, sides[1])));
    assert(!matches || !holdfast_selector_is_empty(both));
    holdfast_selector_free(both);
}

void fuzz(struct span input)
{
    struct holdfast_selector *sides[2];

    for (int i = 0; i < 2; i++) {
        struct span line = {0};
        char why[128] = "";

        span_take_piece(&input, '\n', &line);
        sides[i] = holdfast_selector_parse(line.data, line.length, why, sizeof why);
        assert(sides[i] || why[0] != '\0');
    }
    if (sides[0] && sides[1])
        check_pair(sides, input);
    holdfast_selector_free(sides[0]);
    holdfast_selector_free(sides[1]);
}

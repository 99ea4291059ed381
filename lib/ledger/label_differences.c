#include "ledger/label_differences.h"

#include <limits.h>

#include "resources/labels.h"

/* Takes a text, with its terminator. */
static struct span take_text(const char **texts)
{
    struct span text = {*texts, strlen(*texts) + 1};

    *texts += text.length;
    return text;
}

struct span label_differences_find(struct buffer *out, struct span labels, const char *model)
{
    unsigned step = 0;

    buffer_clear(out);
    for (struct holdfast_label label; labels_take(&labels, &label);) {
        struct span value = take_text(&label.value);

        step++;

        /* A longer step would not fit in its byte, so an equal value stands in between. */
        if (span_equal(value, take_text(&model)) && step < UCHAR_MAX)
            continue;
        buffer_add_byte(out, (char)step);
        buffer_add(out, value);
        step = 0;
    }
    if (out->length > 0)
        buffer_add_byte(out, 0);
    return buffer_span(out);
}

struct span label_differences_span(const char *differences)
{
    const char *last = differences;

    if (!differences)
        return (struct span){0};
    while (*last != 0)
        take_text(&last); /* a step is not 0, so it goes with its value */
    return (struct span){differences, (size_t)(last + 1 - differences)};
}

struct span label_differences_apply(struct buffer *out, struct span keys, const char *model,
                                    const char *differences)
{
    unsigned step = 0;

    buffer_clear(out);
    while (keys.length > 0) {
        struct span value = take_text(&model);

        step++;
        if (differences && step == (unsigned char)*differences) {
            differences++;
            value = take_text(&differences);
            step = 0;
        }
        buffer_add(out, span_take(&keys, strlen(keys.data) + 1));
        buffer_add(out, value);
    }
    return buffer_span(out);
}

#include "wire/yaml_mend.h"

#include <stdlib.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Takes an escape such as \ud83d, if it is one of the 1024 code units from `first` on. */
static bool take_surrogate(struct span *rest, unsigned long first, unsigned long *bits)
{
    char digits[5] = {0};

    if (!span_take_prefix(rest, "\\u") || rest->length < 4)
        return false;
    memcpy(digits, span_take(rest, 4).data, 4);
    *bits = strtoul(digits, NULL, 16) - first;
    return *bits < 1024;
}

/* Copies up to and including the closing quote. */
static void copy_string(struct span *rest, struct buffer *out)
{
    while (rest->length > 0) {
        struct span after = *rest;
        unsigned long high, low;

        if (take_surrogate(&after, 0xd800, &high) && take_surrogate(&after, 0xdc00, &low)) {
            buffer_printf(out, "\\U%08lx", 0x10000 + (high << 10 | low));
            *rest = after;
            continue;
        }

        char next = rest->data[0];

        buffer_add(out, span_take(rest, next == '\\' ? 2 : 1));
        if (next == '"')
            return;
    }
}

static bool starts_json_object(struct span text)
{
    if (!span_take_prefix(&text, "{"))
        return false;
    span_take_while(&text, is_space);
    return span_starts_with(text, "\"");
}

static void copy_json_object(struct span *rest, struct buffer *out)
{
    size_t depth = 0;

    do {
        char next = span_take(rest, 1).data[0];

        buffer_add_byte(out, next);
        depth += next == '{';
        depth -= next == '}';
        if (next == '"')
            copy_string(rest, out);
    } while (depth > 0 && rest->length > 0);
}

static void copy_json_objects(struct span *rest, struct buffer *out)
{
    for (bool first = true;; first = false) {
        span_take_prefix(rest, BYTE_ORDER_MARK);
        buffer_add(out, span_take_while(rest, is_space));
        if (!starts_json_object(*rest))
            return;
        if (!first)
            buffer_add_text(out, out->data[out->length - 1] == '\n' ? "--- " : "\n--- ");
        copy_json_object(rest, out);
    }
}

void yaml_mend(struct span text, struct buffer *out)
{
    struct span line;

    if (span_starts_with(text, "\xff\xfe") || span_starts_with(text, "\xfe\xff")) {
        buffer_add(out, text);
        return;
    }
    copy_json_objects(&text, out);
    while (span_take_piece(&text, '\n', &line)) {
        span_take_prefix(&line, BYTE_ORDER_MARK);
        buffer_add(out, line);
        if (text.data)
            buffer_add_byte(out, '\n');
    }
}

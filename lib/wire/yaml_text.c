#include "wire/yaml_text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

bool yaml_text_decode(struct span bytes, struct buffer *out, struct error *err)
{
    bool wide = span_starts_with(bytes, "\xff\xfe") || span_starts_with(bytes, "\xfe\xff");
    iconv_t converter = iconv_open("UTF-8", wide ? "UTF-16" : "UTF-8");

    if ((intptr_t)converter == -1)
        return error_set(err, ERROR_INVALID, "cannot decode it: %s", strerror(errno));
    while (bytes.length > 0) {
        char chunk[1 << 16], *end = chunk;
        size_t room = sizeof chunk;
        size_t result = iconv(converter, (char **)&bytes.data, &bytes.length, &end, &room);
        bool invalid = result == (size_t)-1 && errno != E2BIG;

        buffer_add(out, (struct span){chunk, (size_t)(end - chunk)});
        if (invalid) {
            buffer_add_text(out, REPLACEMENT_CHARACTER);
            span_take(&bytes, wide ? 2 : 1);
        }
    }
    iconv_close(converter);
    return true;
}

static bool starts_json_object(struct span text)
{
    text = span_trim(text);
    return span_take_prefix(&text, "{") && span_starts_with(span_trim(text), "\"");
}

/* Copies an object that is JSON but for a trailing comma or a comment. yajl refuses those, and
 * libyaml refuses JSON's surrogate pairs, so each pair is rewritten as one YAML escape. */
static void copy_loose_json(struct span *rest, struct buffer *out)
{
    bool in_string = false;
    size_t depth = 0;

    do {
        char next = rest->data[0], pair[sizeof "\\ud83d\\ude00"] = {0};
        unsigned high, low;

        memcpy(pair, rest->data, MIN(rest->length, sizeof pair - 1));
        /* NOLINTNEXTLINE(cert-err34-c): four hexadecimal digits cannot overflow */
        if (in_string && sscanf(pair, "\\u%4x\\u%4x", &high, &low) == 2 && high >> 10 == 0x36 &&
            low >> 10 == 0x37) {
            buffer_printf(out, "\\U%08x", 0x10000 + ((high & 0x3ff) << 10 | (low & 0x3ff)));
            span_take(rest, sizeof pair - 1);
            continue;
        }
        buffer_add(out, span_take(rest, in_string && next == '\\' ? 2 : 1));
        in_string ^= next == '"';
        depth += !in_string && next == '{';
        depth -= !in_string && next == '}';
    } while (depth > 0 && rest->length > 0);
}

void yaml_text_prepare(struct span rest, struct buffer *out)
{
    struct span piece;

    for (bool first = true; starts_json_object(rest); first = false) {
        buffer_add(out, span_take_while(&rest, is_space));
        if (!first)
            buffer_add_text(out, out->data[out->length - 1] == '\n' ? "--- " : "\n--- ");
        copy_loose_json(&rest, out);
        span_take_prefix(&rest, BYTE_ORDER_MARK);
    }
    while (span_take_piece(&rest, '\n', &piece)) {
        span_take_prefix(&piece, BYTE_ORDER_MARK);
        if (span_take_prefix(&piece, "---#"))
            buffer_add_text(out, "--- #");
        buffer_add(out, piece);
        buffer_add_text(out, rest.data ? "\n" : "");
    }
}

/* Each document is given to yajl in one piece, because yajl takes quadratic time over a long string
 * that arrives in many pieces. */
#include "wire/json.h"

#include <yajl/yajl_parse.h>

#include "base/alloc.h"
#include "wire/binder.h"

struct reader {
    struct binder binder;
    struct span document;
    struct error *err;
};

/* Whether the text is part of the document. yajl uses its own buffer only to undo escapes. */
static bool lasts(const struct reader *reader, const void *text)
{
    return (uintptr_t)text - (uintptr_t)reader->document.data < reader->document.length;
}

static int on_number(void *context, const char *text, size_t length)
{
    struct reader *reader = context;

    return binder_scalar(&reader->binder, (struct span){text, length}, lasts(reader, text),
                         reader->err);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_number(context, (const char *)text, length);
}

static int on_boolean(void *context, int value)
{
    struct reader *reader = context;

    return binder_scalar(&reader->binder, value ? SPAN("true") : SPAN("false"), true, reader->err);
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;

    binder_key(&reader->binder, (struct span){(const char *)text, length}, lasts(reader, text));
    return true;
}

static int on_object(void *context)
{
    struct reader *reader = context;

    return binder_open(&reader->binder, false, reader->err);
}

static int on_array(void *context)
{
    struct reader *reader = context;

    return binder_open(&reader->binder, true, reader->err);
}

static int on_close(void *context)
{
    binder_close(&((struct reader *)context)->binder);
    return true;
}

bool json_read(struct span document, const struct field *fields, void *target, struct arena *arena,
               struct error *err)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = on_boolean,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_start_map = on_object,
        .yajl_map_key = on_key,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    struct reader reader = {.document = document, .err = err};
    yajl_handle parser = must(yajl_alloc(&callbacks, NULL, &reader));

    binder_init(&reader.binder, fields, target, arena);

    /* Accept invalid UTF-8, as the protobuf reader does. Text is made safe on output. */
    yajl_config(parser, yajl_dont_validate_strings, 1);

    yajl_status status = yajl_parse(parser, (const unsigned char *)document.data, document.length);

    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser); /* detects a truncated document */
    if (status == yajl_status_error)
        error_format(err, ERROR_INVALID, "malformed JSON");
    yajl_free(parser);
    return status == yajl_status_ok;
}

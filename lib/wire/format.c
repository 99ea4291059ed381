#include "wire/format.h"

#include "wire/json.h"
#include "wire/protobuf.h"

#define PROTOBUF_TYPE "application/vnd.kubernetes.protobuf"

const char *wire_accept(enum wire_format format)
{
    return format == WIRE_PROTOBUF ? PROTOBUF_TYPE ", " JSON_TYPE : JSON_TYPE;
}

bool wire_format_of(struct span content_type, enum wire_format *format)
{
    struct span type = {0};

    span_take_piece(&content_type, ';', &type);
    if (span_is_any_case(span_trim(type), PROTOBUF_TYPE))
        *format = WIRE_PROTOBUF;
    else if (span_is_any_case(span_trim(type), JSON_TYPE))
        *format = WIRE_JSON;
    else
        return false;
    return true;
}

bool wire_read_frame(enum wire_format format, struct span frame, const struct field *fields,
                     void *target, struct arena *arena, struct error *err)
{
    return (format == WIRE_PROTOBUF ? protobuf_read : json_read)(frame, fields, target, arena, err);
}

bool wire_read_body(enum wire_format format, struct span body, const struct field *fields,
                    void *target, struct arena *arena, struct error *err)
{
    return (format == WIRE_JSON || protobuf_unwrap(body, &body, err)) &&
           wire_read_frame(format, body, fields, target, arena, err);
}

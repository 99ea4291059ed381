#include "wire/protobuf.h"

enum { TYPE_VARINT = 0, TYPE_FIXED64 = 1, TYPE_DELIMITED = 2, TYPE_FIXED32 = 5 };

#define FIRST_SECOND INT64_C(-62167219200) /* of the year 0 */
#define LAST_SECOND INT64_C(253402300799)  /* of the year 9999 */

/* A pod has about 300 fields to read or skip, and nearly all have a one-byte tag and a one-byte
 * length. For speed, the next two functions use bare pointers and are always inlined. They return
 * NULL for malformed input. */
static ALWAYS_INLINE const char *read_varint(const char *next, const char *end, uint64_t *value)
{
    if (next < end && (unsigned char)*next < 0x80) {
        *value = (unsigned char)*next;
        return next + 1;
    }
    *value = 0;
    for (int shift = 0; next < end && shift < 64; shift += 7) {
        unsigned char byte = (unsigned char)*next++;

        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return next;
    }
    return NULL;
}

static ALWAYS_INLINE const char *read_head(const char *next, const char *end,
                                           struct protobuf_head *head)
{
    uint64_t tag;

    next = read_varint(next, end, &tag);
    if (!next || tag >> 3 == 0 || tag > UINT32_MAX)
        return NULL;

    uint64_t type = tag & 7;

    *head =
        (struct protobuf_head){.number = (uint32_t)(tag >> 3), .delimited = type == TYPE_DELIMITED};
    if (type == TYPE_DELIMITED)
        return read_varint(next, end, &head->length);
    if (type == TYPE_VARINT)
        return read_varint(next, end, &head->value);
    head->length = type == TYPE_FIXED64 ? 8 : 4;
    return type == TYPE_FIXED64 || type == TYPE_FIXED32 ? next : NULL;
}

bool protobuf_take_head(struct span *rest, struct protobuf_head *head)
{
    const char *next =
        rest->length > 0 ? read_head(rest->data, rest->data + rest->length, head) : NULL;

    if (next)
        span_take(rest, (size_t)(next - rest->data));
    return next;
}

/* Protobuf encodes a map entry and a time as small messages of their own. */
static const struct field entry_fields[] = {
    FIELD_TEXT("key", 1, struct pair, key),
    FIELD_TEXT("value", 2, struct pair, value),
    {0},
};

static const struct field quantity_fields[] = {FIELD_TEXT("string", 1, struct pair, value), {0}};

static const struct field quantity_entry_fields[] = {
    FIELD_TEXT("key", 1, struct pair, key),
    FIELD_GROUP("value", 2, quantity_fields),
    {0},
};

static const struct field time_fields[] = {FIELD_INTEGER("seconds", 1, struct moment, at), {0}};

static MUST_USE bool read_time(struct span message, struct moment *moment, struct error *err)
{
    struct moment seconds = {0};

    if (!protobuf_read(message, time_fields, &seconds, NULL, err))
        return false;
    if (message.length > 0 && seconds.at >= FIRST_SECOND && seconds.at <= LAST_SECOND)
        *moment = (struct moment){true, seconds.at * SECOND};
    return true;
}

static MUST_USE bool read_field(const struct field *field, const struct protobuf_head *head,
                                struct span bytes, void *target, struct arena *arena,
                                struct error *err)
{
    void *member = (char *)target + field->offset;

    if (head->delimited == (field->kind == KIND_INTEGER || field->kind == KIND_FLAG))
        return error_set(err, ERROR_INVALID, "wrong protobuf wire type");

    if (field->kind == KIND_BOUNDED && bytes.length > BOUNDED_SIZE) {
        *(struct bounded *)member = (struct bounded){.present = true, .too_large = true};
        return true;
    }

    switch (field->kind) {
    case KIND_TEXT:
        *(struct span *)member = bytes;
        return true;
    case KIND_INTEGER:
        *(int64_t *)member = (int64_t)head->value;
        return true;
    case KIND_FLAG:
        *(bool *)member = head->value != 0;
        return true;
    case KIND_TIME:
        return read_time(bytes, member, err);
    case KIND_TEXTS:
        *(struct span *)array_push(member, arena, sizeof bytes) = bytes;
        return true;
    case KIND_MAP:
    case KIND_QUANTITIES:
        return protobuf_read(bytes, field->kind == KIND_MAP ? entry_fields : quantity_entry_fields,
                             array_push(member, arena, sizeof(struct pair)), arena, err);
    default:
        return protobuf_read(bytes, field->fields, field_enter(field, target, arena), arena, err);
    }
}

bool protobuf_read(struct span message, const struct field *fields, void *target,
                   struct arena *arena, struct error *err)
{
    if (message.length == 0)
        return true;
    for (const char *next = message.data, *end = next + message.length; next < end;) {
        const struct field *field = fields;
        struct protobuf_head head;

        next = read_head(next, end, &head);
        if (!next || head.length > (size_t)(end - next))
            return error_set(err, ERROR_INVALID, "malformed protobuf");

        struct span bytes = {next, head.length};

        next += head.length;
        while (field->number != head.number && field->name)
            field++;
        if (field->name && !read_field(field, &head, bytes, target, arena, err))
            return error_wrap(err, "%s", field->name);
    }
    return true;
}

bool protobuf_unwrap(struct span wrapped, struct span *message, struct error *err)
{
    static const struct field envelope_fields[] = {
        FIELD_TEXT("raw", PROTOBUF_ENVELOPE_RAW, struct pair, value),
        {0},
    };
    struct pair envelope = {0};

    if (!span_equal(span_take(&wrapped, SPAN(PROTOBUF_MAGIC).length), SPAN(PROTOBUF_MAGIC)))
        return error_set(err, ERROR_INVALID, "not a Kubernetes protobuf object");
    if (!protobuf_read(wrapped, envelope_fields, &envelope, NULL, err))
        return false;
    *message = envelope.value;
    return true;
}

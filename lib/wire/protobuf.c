#include "wire/protobuf.h"

enum { TYPE_VARINT = 0, TYPE_FIXED64 = 1, TYPE_DELIMITED = 2, TYPE_FIXED32 = 5 };

#define FIRST_SECOND INT64_C(-62167219200) /* of the year 0 */
#define LAST_SECOND INT64_C(253402300799)  /* of the year 9999 */

static inline bool take_varint(struct span *rest, uint64_t *value)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < rest->length && i < 10; i++) {
        unsigned char byte = (unsigned char)rest->data[i];

        sum |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            span_take(rest, i + 1);
            *value = sum;
            return true;
        }
    }
    return false;
}

bool protobuf_take_head(struct span *rest, struct protobuf_head *head)
{
    struct span after = *rest;
    uint64_t tag, value = 0;

    if (!take_varint(&after, &tag) || tag >> 3 == 0 || tag > UINT32_MAX)
        return false;

    uint64_t type = tag & 7;

    if (type == TYPE_FIXED64 || type == TYPE_FIXED32)
        value = type == TYPE_FIXED64 ? 8 : 4;
    else if ((type != TYPE_VARINT && type != TYPE_DELIMITED) || !take_varint(&after, &value))
        return false;
    *head = (struct protobuf_head){
        .number = (uint32_t)(tag >> 3),
        .delimited = type == TYPE_DELIMITED,
        .value = type == TYPE_VARINT ? value : 0,
        .length = type == TYPE_VARINT ? 0 : value,
    };
    *rest = after;
    return true;
}

/* The messages that stand for a map's entry and for a time. */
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
    while (message.length > 0) {
        struct protobuf_head head;

        if (!protobuf_take_head(&message, &head) || head.length > message.length)
            return error_set(err, ERROR_INVALID, "malformed protobuf");

        struct span bytes = span_take(&message, head.length);
        const struct field *field = fields;

        while (field->name && field->number != head.number)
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

/* Splits protobuf into frames. A list is PROTOBUF_MAGIC, then an envelope whose raw field holds
 * {metadata 1, items 2}. A watch is a series of 4-byte big-endian lengths, each followed by {type
 * 1, object 2 {raw 1}}. In both, a short header alternates with a body of known length. */
#include "wire/framing.h"
#include "wire/protobuf.h"

enum { LIST_META = 1, LIST_ITEMS = 2, LENGTH_SIZE = 4 };

_Static_assert(sizeof(((struct protobuf_framing *)NULL)->head) >= PROTOBUF_HEAD_MAX, "");

static const struct field raw_fields[] = {FIELD_TEXT("raw", 1, struct pair, value), {0}};

static const struct field event_fields[] = {
    FIELD_TEXT("type", 1, struct pair, key),
    FIELD_GROUP("object", 2, raw_fields),
    {0},
};

static MUST_USE bool emit_event(struct stream *stream, struct span frame, struct error *err)
{
    struct pair event = {0};
    enum frame_kind kind;
    struct span object;

    return protobuf_read(frame, event_fields, &event, NULL, err) &&
           event_kind_of(event.key, &kind, err) && protobuf_unwrap(event.value, &object, err) &&
           stream->handler(stream, kind, object, err);
}

static MUST_USE bool emit(struct stream *stream, struct span last_piece, struct error *err)
{
    struct span frame;

    if (!stream_complete(stream, last_piece, &frame))
        return stream->handler(stream, FRAME_OVERSIZED, (struct span){0}, err);
    if (stream->shape == STREAM_WATCH)
        return emit_event(stream, frame, err);
    return stream->handler(stream, stream->protobuf.kind, frame, err);
}

static MUST_USE bool take_body(struct stream *stream, struct span *chunk, struct error *err)
{
    struct protobuf_framing *framing = &stream->protobuf;
    struct span piece = span_take(chunk, framing->body_left);

    framing->body_left -= piece.length;
    if (!framing->wanted)
        return true;
    if (framing->body_left > 0) {
        stream_keep(stream, piece);
        return true;
    }

    bool handled = emit(stream, piece, err);

    stream_forget(stream);
    return handled;
}

static MUST_USE bool begin_list_field(struct protobuf_framing *framing,
                                      const struct protobuf_head *head, struct error *err)
{
    bool inside = framing->list_left > 0;

    framing->body_left = head->length;
    framing->wanted = inside && head->delimited && head->number <= LIST_ITEMS;
    framing->kind = head->number == LIST_META ? FRAME_LIST_META : FRAME_ITEM;
    if (inside) {
        if (framing->head_length > framing->list_left ||
            head->length > framing->list_left - framing->head_length)
            return error_set(err, ERROR_INVALID, "a protobuf item runs past the end of its list");
        framing->list_left -= framing->head_length + head->length;
    } else if (head->delimited && head->number == PROTOBUF_ENVELOPE_RAW) {
        framing->list_seen = true;
        framing->list_left = head->length;
        framing->body_left = 0;
    }
    return true;
}

/* Parses the header bytes received so far, and sets `complete` once they are all there. */
static MUST_USE bool read_header(struct stream *stream, bool *complete, struct error *err)
{
    struct protobuf_framing *framing = &stream->protobuf;
    struct span bytes = {framing->head, framing->head_length};
    struct protobuf_head head;

    if (stream->shape == STREAM_WATCH) {
        *complete = framing->wanted = bytes.length == LENGTH_SIZE;
        for (size_t i = 0; *complete && i < LENGTH_SIZE; i++)
            framing->body_left = framing->body_left << 8 | (unsigned char)bytes.data[i];
        return true;
    }
    if (!framing->past_magic) {
        *complete = framing->past_magic = bytes.length == SPAN(PROTOBUF_MAGIC).length;
        return !*complete || span_equal(bytes, SPAN(PROTOBUF_MAGIC)) ||
               error_set(err, ERROR_INVALID, "not a Kubernetes protobuf list");
    }
    *complete = protobuf_take_head(&bytes, &head);
    if (*complete)
        return begin_list_field(framing, &head, err);
    return bytes.length < PROTOBUF_HEAD_MAX || error_set(err, ERROR_INVALID, "malformed protobuf");
}

bool protobuf_feed(struct stream *stream, struct span chunk, struct error *err)
{
    struct protobuf_framing *framing = &stream->protobuf;

    while (chunk.length > 0) {
        if (framing->body_left == 0) {
            bool complete;

            framing->head[framing->head_length++] = *span_take(&chunk, 1).data;
            if (!read_header(stream, &complete, err))
                return false;
            if (!complete)
                continue;
            framing->head_length = 0;
        }
        if (!take_body(stream, &chunk, err))
            return false;
    }
    return true;
}

bool protobuf_is_whole(const struct stream *stream)
{
    const struct protobuf_framing *framing = &stream->protobuf;

    return framing->head_length == 0 && framing->body_left == 0 && framing->list_left == 0 &&
           (stream->shape == STREAM_WATCH || framing->list_seen);
}

/* Splits a list or a watch into frames of one object each, as the bytes arrive. Only the current
 * frame is buffered, and a frame that lies within one chunk is not copied at all. */
#pragma once

#include "base/buffer.h"
#include "wire/format.h"

/* etcd stores 1.5 MiB by default, and JSON's escapes can make that six times as long. */
#define FRAME_LIMIT ((size_t)64 << 20)

enum stream_shape { STREAM_LIST, STREAM_WATCH };

enum frame_kind {
    FRAME_LIST_META,
    FRAME_ITEM,
    FRAME_ADDED,
    FRAME_MODIFIED,
    FRAME_DELETED,
    FRAME_BOOKMARK,
    FRAME_ERROR,     /* holds a Status */
    FRAME_OVERSIZED, /* is empty: an object over the limit was dropped, and the stream continues */
};

struct stream;

/* Pass `bytes` to wire_read_frame. They are valid only during the call. Returning false ends the
 * stream. */
typedef bool frame_handler(struct stream *stream, enum frame_kind kind, struct span bytes,
                           struct error *err);

/* Embed a zeroed one, and set its handler. The other members are private. */
struct stream {
    frame_handler *handler;
    enum wire_format format;
    enum stream_shape shape;
    size_t limit;
    struct buffer partial; /* the start of the frame in progress */
    bool oversized;
    struct protobuf_framing {
        char head[24];
        size_t head_length;
        bool past_magic, list_seen, wanted;
        enum frame_kind kind;
        uint64_t body_left, list_left;
    } protobuf;
    struct json_framing {
        unsigned state, member;
        bool scanning, in_string, escaped, document_seen, has_kind, has_object;
        size_t depth;
        enum frame_kind kind;
    } json;
    struct buffer early_object; /* a JSON event's object, if it came before the type */
};

/* Starts over. `limit` is FRAME_LIMIT outside tests. */
void stream_start(struct stream *stream, enum wire_format format, enum stream_shape shape,
                  size_t limit);

MUST_USE bool stream_feed(struct stream *stream, struct span chunk, struct error *err);

/* Fails if the bytes ended inside a list or an event. */
MUST_USE bool stream_finish(const struct stream *stream, struct error *err);

void stream_free(struct stream *stream);

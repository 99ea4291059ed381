/* What the framing of both formats shares. */
#include "wire/framing.h"

#include "base/quote.h"

void stream_keep(struct stream *stream, struct span piece)
{
    stream->oversized |= piece.length > stream->limit - stream->partial.length;
    if (stream->oversized)
        buffer_clear(&stream->partial);
    else
        buffer_add(&stream->partial, piece);
}

bool stream_complete(struct stream *stream, struct span piece, struct span *frame)
{
    if (stream->partial.length == 0 && piece.length <= stream->limit) {
        *frame = piece;
    } else {
        stream_keep(stream, piece);
        *frame = buffer_span(&stream->partial);
    }
    return !stream->oversized;
}

void stream_forget(struct stream *stream)
{
    buffer_clear(&stream->partial);
    stream->oversized = false;
}

bool event_kind_of(struct span type, enum frame_kind *kind, struct error *err)
{
    static const char *const types[] = {
        [FRAME_ADDED] = "ADDED",       [FRAME_MODIFIED] = "MODIFIED", [FRAME_DELETED] = "DELETED",
        [FRAME_BOOKMARK] = "BOOKMARK", [FRAME_ERROR] = "ERROR",
    };

    for (enum frame_kind i = FRAME_ADDED; i <= FRAME_ERROR; i++) {
        if (span_is(type, types[i])) {
            *kind = i;
            return true;
        }
    }
    return error_set(err, ERROR_INVALID, "unknown type of watch event %s", QUOTED(type));
}

/* Between stream.c and the framing of each format. */
#pragma once

#include "wire/stream.h"

/* Keeps a piece of the frame in progress, unless that makes it too large. */
void stream_keep(struct stream *stream, struct span piece);

/* Ends the frame with its last piece. False if it was too large. The frame is valid until
 * stream_forget. */
MUST_USE bool stream_complete(struct stream *stream, struct span piece, struct span *frame);
void stream_forget(struct stream *stream);

MUST_USE bool event_kind_of(struct span type, enum frame_kind *kind, struct error *err);

MUST_USE bool protobuf_feed(struct stream *stream, struct span chunk, struct error *err);
bool protobuf_is_whole(const struct stream *stream);

MUST_USE bool json_feed(struct stream *stream, struct span chunk, struct error *err);
bool json_is_whole(const struct stream *stream);

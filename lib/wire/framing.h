/* The private interface between stream.c and the code that splits each format into frames. */
#pragma once

#include "wire/stream.h"

/* Appends a piece to the current frame, unless that would exceed the size limit. */
void stream_keep(struct stream *stream, struct span piece);

/* Completes the frame with its last piece. Returns false if it is too large. The frame is valid
 * until stream_forget. */
MUST_USE bool stream_complete(struct stream *stream, struct span piece, struct span *frame);
void stream_forget(struct stream *stream);

MUST_USE bool event_kind_of(struct span type, enum frame_kind *kind, struct error *err);

MUST_USE bool protobuf_feed(struct stream *stream, struct span chunk, struct error *err);
bool protobuf_is_whole(const struct stream *stream);

MUST_USE bool json_feed(struct stream *stream, struct span chunk, struct error *err);
bool json_is_whole(const struct stream *stream);

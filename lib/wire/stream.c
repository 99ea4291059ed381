#include "wire/stream.h"

#include "wire/framing.h"

void stream_start(struct stream *stream, enum wire_format format, enum stream_shape shape,
                  size_t limit)
{
    stream_forget(stream);
    stream->format = format;
    stream->shape = shape;
    stream->limit = limit;
    stream->protobuf = (struct protobuf_framing){0};
    stream->json = (struct json_framing){0};
}

bool stream_feed(struct stream *stream, struct span chunk, struct error *err)
{
    return (stream->format == WIRE_PROTOBUF ? protobuf_feed : json_feed)(stream, chunk, err);
}

bool stream_finish(const struct stream *stream, struct error *err)
{
    if ((stream->format == WIRE_PROTOBUF ? protobuf_is_whole : json_is_whole)(stream))
        return true;
    return error_set(err, ERROR_TRANSIENT, "the reply broke off before its end");
}

void stream_free(struct stream *stream)
{
    buffer_free(&stream->partial);
    buffer_free(&stream->early_object);
}

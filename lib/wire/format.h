/* Reads protobuf and JSON, the API server's two formats, through the same functions. */
#pragma once

#include "base/error.h"
#include "wire/field.h"

enum wire_format { WIRE_PROTOBUF, WIRE_JSON };

/* Asks for an object's metadata alone, which keeps the reply to a write small. */
#define ACCEPT_METADATA \
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

#define JSON_TYPE "application/json"

/* The Accept header for a format. A server that cannot send protobuf answers in JSON. */
const char *wire_accept(enum wire_format format);

/* The format of a reply; false if it is neither. */
MUST_USE bool wire_format_of(struct span content_type, enum wire_format *format);

/* Fills the zeroed `target` from a frame of a stream. */
MUST_USE bool wire_read_frame(enum wire_format format, struct span frame,
                              const struct field *fields, void *target, struct arena *arena,
                              struct error *err);

/* Fills the zeroed `target` from a reply that is a single object. */
MUST_USE bool wire_read_body(enum wire_format format, struct span body, const struct field *fields,
                             void *target, struct arena *arena, struct error *err);

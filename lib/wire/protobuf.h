/* The protobuf wire format, as far as reading a few fields and skipping the rest needs it. */
#pragma once

#include "base/error.h"
#include "wire/field.h"

/* What starts a whole object or list from the API server. */
#define PROTOBUF_MAGIC "k8s\0"

/* In the envelope that follows the magic, the field that holds the object. */
enum { PROTOBUF_ENVELOPE_RAW = 2 };

/* The start of a field. */
struct protobuf_head {
    uint32_t number;
    bool delimited;
    uint64_t value;  /* of a varint */
    uint64_t length; /* of what follows the head and belongs to the field */
};

/* No head is longer. */
enum { PROTOBUF_HEAD_MAX = 20 };

/* Takes a head; false, with `rest` as it was, if the bytes are too few or make none. */
MUST_USE bool protobuf_take_head(struct span *rest, struct protobuf_head *head);

/* Fills the zeroed `target` from one message. Recursion is as deep as the table, not the input. */
MUST_USE bool protobuf_read(struct span message, const struct field *fields, void *target,
                            struct arena *arena, struct error *err);

/* Finds the message inside the magic and the envelope. */
MUST_USE bool protobuf_unwrap(struct span wrapped, struct span *message, struct error *err);

/* A growable string of bytes. A zeroed buffer is empty and ready for use. */
#pragma once

#include "base/span.h"

struct buffer {
    char *data;
    size_t length, capacity;
};

void buffer_add(struct buffer *buffer, struct span bytes);
void buffer_add_text(struct buffer *buffer, const char *text);
void buffer_add_byte(struct buffer *buffer, char byte);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2);

/* The content, valid until the buffer changes. The text always ends in NUL. */
struct span buffer_span(const struct buffer *buffer);
const char *buffer_text(const struct buffer *buffer);

/* Empties the buffer. A small allocation is kept for reuse. A large one is freed, so that one huge
 * object does not raise our memory use permanently. */
void buffer_clear(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

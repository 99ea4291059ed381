/* Bytes that grow. A zeroed buffer is empty and ready for use. */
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

/* Views of the content, valid until the buffer changes. The text is always terminated. */
struct span buffer_span(const struct buffer *buffer);
const char *buffer_text(const struct buffer *buffer);

/* Empties the buffer. A modest allocation is kept for the next use; a large one is given back, so
 * that one huge object does not raise the footprint for good. */
void buffer_clear(struct buffer *buffer);

void buffer_free(struct buffer *buffer);

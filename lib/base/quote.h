/* Keeps other people's text as text. One quoted form is valid JSON, valid YAML and safe on a
 * terminal: control characters, line separators and direction overrides become \u escapes, and a
 * byte that is not UTF-8 becomes \ufffd. */
#pragma once

#include "base/buffer.h"

/* Appends `text` between double quotes. */
void quote_append(struct buffer *out, struct span text);

/* Appends `text` as part of a line: nothing is put around it, and quotes stay as they are. */
void text_append_safely(struct buffer *out, struct span text);

/* The first `limit` bytes at most, cut between characters. */
struct span text_clip(struct span text, size_t limit);

struct quoted {
    char text[256];
};

/* For a message: quoted, and cut short with "..." if it is long. */
struct quoted quote_briefly(struct span text);

/* A printf argument for "%s", alive until the end of the statement. */
#define QUOTED(span) (quote_briefly(span).text)

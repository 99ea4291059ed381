/* Private to the YAML reader: from the bytes of a file to the text that the parsers are given. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Appends the bytes as UTF-8. As in kubectl, they are UTF-16 if a byte order mark says so, and
 * whatever is invalid becomes U+FFFD. */
MUST_USE bool yaml_text_decode(struct span bytes, struct buffer *out, struct error *err);

/* Appends the text as libyaml needs it: with "---" between JSON objects, a space between a "---"
 * and its comment, and without the byte order marks that joining files leaves at the start of a
 * line. */
void yaml_text_prepare(struct span rest, struct buffer *out);

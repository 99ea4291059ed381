/* Rewrites what kubectl reads and libyaml does not: a byte order mark in the middle of files that
 * were joined, JSON values with no "---" between them, and JSON's surrogate pairs. */
#pragma once

#include "base/buffer.h"

/* Appends the mended text. Lines keep their numbers, unless two JSON values share one.
 * UTF-16 passes unchanged. */
void yaml_mend(struct span text, struct buffer *out);

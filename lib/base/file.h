#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends the content of a file or pipe to `content`, and fails if it is over `limit` bytes. The
 * error names the path, and is ERROR_MISSING if there is no such file. */
MUST_USE bool file_read(const char *path, size_t limit, struct buffer *content, struct error *err);

/* The same for standard input. /dev/stdin would not do: it cannot be opened if it is a socket. */
MUST_USE bool file_read_stdin(size_t limit, struct buffer *content, struct error *err);

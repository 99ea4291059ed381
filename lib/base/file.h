#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends a file of at most `limit` bytes to `content`. A pipe will do. The error names the path,
 * and is ERROR_MISSING if there is no such file. */
MUST_USE bool file_read(const char *path, size_t limit, struct buffer *content, struct error *err);

#pragma once

#include "base/error.h"
#include "wire/field.h"

/* Fills the zeroed `target` from the first document that is not empty. Reads YAML as kubectl does:
 * JSON too, anchors and merge keys, CRLF, and UTF-8 or UTF-16 with a byte order mark.
 * All text is copied to the arena. An error names the line, and quotes no value
 * that could be a secret.
 *
 * Limits: 200 levels of nesting, and 2 million values or 64 MiB of text once aliases are expanded.
 */
MUST_USE bool yaml_read(struct span text, const struct field *fields, void *target,
                        struct arena *arena, struct error *err);

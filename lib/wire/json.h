#pragma once

#include "base/error.h"
#include "wire/field.h"

/* Fills the zeroed `target` from one whole JSON document. Time and memory are linear in its length,
 * however deep it nests. */
MUST_USE bool json_read(struct span document, const struct field *fields, void *target,
                        struct arena *arena, struct error *err);

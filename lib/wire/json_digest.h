#pragma once

#include "base/span.h"

/* A hash of all that the object under a top-level key holds, for comparing two whose members we may
 * not know. Spacing and the order of its members do not count. Gives 0 for malformed JSON. */
uint64_t json_digest(struct span document, const char *key);

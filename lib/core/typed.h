/* Values as people type them: letter case, space around them and stray quotes do not matter. */
#pragma once

#include "base/span.h"

/* Without the space and the quotes around it, straight or typographic. */
struct span typed_trim(struct span value);

bool typed_is_on(struct span value);  /* true, yes, on */
bool typed_is_off(struct span value); /* false, no, off */

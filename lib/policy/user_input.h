/* Values as people type them: letter case, space around them and stray quotes do not matter. */
#pragma once

#include <holdfast/selector.h>

#include "base/error.h"
#include "base/time.h"

/* Without the space and the quotes around it, straight or typographic. */
struct span input_trim(struct span value);

bool input_is_on(struct span value);  /* true, yes, on */
bool input_is_off(struct span value); /* false, no, off */

/* A duration above zero, with days: "30m", "1H30M", "7d". */
MUST_USE bool input_duration(struct span value, millis *duration);

enum { SELECTOR_LIMIT = 4096 };

/* A label selector that can match something. Here letter case does matter. */
MUST_USE bool input_selector(struct span value, struct holdfast_selector **selector,
                             struct error *err);

/* Parses values as people type them. Letter case, surrounding space and stray quotes are
 * ignored. */
#pragma once

#include <holdfast/selector.h>

#include "base/error.h"
#include "base/time.h"

/* Removes the space and the quotes (straight or typographic) around a value. */
struct span input_trim(struct span value);

bool input_is_on(struct span value);  /* true, yes, on */
bool input_is_off(struct span value); /* false, no, off */

/* A duration above zero, which may use days: "30m", "1H30M", "7d". */
MUST_USE bool input_duration(struct span value, millis *duration);

enum { SELECTOR_LIMIT = 4096 };

/* A label selector, in which letter case does matter. One that can never match is an error. */
MUST_USE bool input_selector(struct span value, struct holdfast_selector **selector,
                             struct error *err);

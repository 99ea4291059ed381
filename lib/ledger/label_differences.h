/* The values in which an object's labels differ from those of a model that has the same keys.
 *
 * A model is one terminated value for each key. A difference is a byte, and then a terminated
 * value. The byte is the step from the label of the last difference to the label of this one, and
 * a step of 0 ends the list. So with the model "web\0web-0\0blue\0", the values web, web-1 and blue
 * are "\2web-1\0\0". */
#pragma once

#include "base/buffer.h"

/* Replaces the content of `out` with the differences of the packed labels, and returns it. It is
 * empty if there are none. */
struct span label_differences_find(struct buffer *out, struct span labels, const char *model);

/* The whole list that begins there. NULL gives the empty span. */
struct span label_differences_span(const char *differences);

/* Replaces the content of `out` with the packed labels, and returns it. `keys` are terminated, and
 * `differences` may be NULL. */
struct span label_differences_apply(struct buffer *out, struct span keys, const char *model,
                                    const char *differences);

/* Where a pod may land: its nodeSelector and the terms of its required node affinity, packed into
 * one string that replicas can share. Preferences and taints play no part. */
#pragma once

#include <holdfast/selector.h>

#include "base/buffer.h"

/* The work of intersecting grows faster than a placement does, and tenants write it. One that is
 * larger than this counts as "anywhere", which errs toward protection. */
enum { PLACEMENT_BYTES = 8192, PLACEMENT_REQUIREMENTS = 128 };

/* Requirements before the first term apply to all terms. With no term, nothing matches; with no
 * bytes at all, everything does. */
void placement_add_term(struct buffer *packed);
void placement_add(struct buffer *packed, enum holdfast_operator op, struct span key,
                   const struct span *values, size_t count);

/* Whether some node could have labels that suit both the placement and the selector. */
bool placement_may_match(struct span packed, const struct holdfast_selector *selector);

#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

/* All that matters of a Namespace is in its metadata. The view lives no longer than `meta`, and
 * until the viewer's next use. */
struct namespace_view namespace_view_of(struct decode_scratch *scratch, const struct meta *meta);

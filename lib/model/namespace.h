#pragma once

#include "core/facts.h"
#include "wire/meta.h"

/* All that matters of a Namespace is in its metadata. The view lives no longer than `meta`, and
 * until `scratch` changes. */
struct namespace_view namespace_view_of(const struct meta *meta, struct buffer *scratch);

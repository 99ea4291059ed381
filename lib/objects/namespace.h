#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

extern const struct api_resource namespace_resource;

/* Only a Namespace's metadata is needed. The view is valid until `meta` is freed or `scratch` is
 * used again. */
struct namespace_view namespace_view_of(struct decode_scratch *scratch, const struct meta *meta);

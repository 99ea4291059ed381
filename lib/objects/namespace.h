#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

/* The server puts this label on every Namespace. */
#define NAMESPACE_NAME_LABEL "kubernetes.io/metadata.name"

extern const struct api_resource namespace_resource;

/* Only a Namespace's metadata is needed. The view is valid until `meta` is freed or `scratch` is
 * used again. */
struct namespace_view namespace_view_of(struct decode_scratch *scratch, const struct meta *meta);

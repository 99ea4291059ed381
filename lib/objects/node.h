/* Decodes a Node. Its conditions and images, which change often or are large, are skipped. */
#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

extern const struct api_resource node_resource;

struct node_body {
    struct meta meta;
    struct array allocatable; /* of struct pair */
    struct array taints;
    bool cordoned;
};

extern const struct field node_fields[];

/* The view is valid until `body` is freed or `scratch` is used again. */
struct node_view node_view_of(struct decode_scratch *scratch, const struct node_body *body);

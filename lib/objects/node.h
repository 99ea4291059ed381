/* A Node, of which only the labels and allocatable are kept. */
#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

extern const struct api_resource node_resource;

struct node_body {
    struct meta meta;
    struct array allocatable; /* of struct pair */
};

extern const struct field node_fields[];

/* The view is valid until `body` is freed or `scratch` is used again. */
struct node_view node_view_of(struct decode_scratch *scratch, const struct node_body *body);

/* A Node, of which only the labels and allocatable are kept. */
#pragma once

#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

struct node_body {
    struct meta meta;
    struct array allocatable; /* of struct pair */
};

extern const struct field node_fields[];

/* Valid until the viewer's next use, and no longer than the body. */
struct node_view node_view_of(struct decode_scratch *scratch, const struct node_body *body);

/* A Node, of which only the labels and allocatable are kept. */
#pragma once

#include "core/facts.h"
#include "model/viewer.h"
#include "wire/meta.h"

struct node_body {
    struct meta meta;
    struct array allocatable; /* of struct pair */
};

extern const struct field node_fields[];

/* Valid until the viewer's next use, and no longer than the body. */
struct node_view node_view_of(struct viewer *viewer, const struct node_body *body);

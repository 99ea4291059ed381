/* A Pod, from the API server's bytes to the core's view of it. */
#pragma once

#include "base/error.h"
#include "core/facts.h"
#include "wire/meta.h"

struct requirements {
    bool present;
    struct array requests; /* of struct pair */
};

struct pod_body {
    struct meta meta;
    struct span node, phase;
    struct moment started;
    struct array containers, init_containers, statuses, init_statuses, conditions;
    struct array overhead, allocated;
    struct requirements spec_resources, status_resources;
};

extern const struct field pod_fields[];

/* Working memory that serves one pod after another. A zeroed one is ready for use. */
struct pod_viewer {
    struct holdfast_pod *pod;
    struct arena arena;
    struct buffer labels;
};

/* Applies the rules of Kubernetes 1.`minor`. The view is valid until the viewer's next use, and no
 * longer than the body. */
MUST_USE bool pod_view_of(struct pod_viewer *viewer, const struct pod_body *body, unsigned minor,
                          struct pod_view *view, struct error *err);

void pod_viewer_free(struct pod_viewer *viewer);

/* How a pod's request adds up, container by container, and which step decides each resource. */
#pragma once

#include "model/figures.h"
#include "model/grid.h"
#include "model/pod.h"

/* A zeroed one has no containers. */
struct arithmetic {
    struct arena arena;
    struct array steps;
    struct array pod_level; /* of struct pair */
};

/* `body` must outlive the arithmetic. */
void arithmetic_work_out(struct arithmetic *arithmetic, const struct pod_body *body,
                         unsigned minor);

/* `figures` are those of the whole pod. The JSON is the members "containers" and "setBy". */
void arithmetic_write_table(struct buffer *out, const struct arithmetic *arithmetic,
                            const struct figures *figures);
void arithmetic_write_json(struct writer *writer, const struct arithmetic *arithmetic,
                           const struct figures *figures);

void arithmetic_free(struct arithmetic *arithmetic);

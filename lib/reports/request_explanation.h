/* How a pod's request adds up, container by container, and which step decides each resource. */
#pragma once

#include "objects/pod.h"
#include "reports/resource_columns.h"
#include "reports/text_table.h"

/* A zeroed one has no containers. */
struct request_explanation {
    struct arena arena;
    struct array steps;
    struct array pod_level; /* of struct pair */
};

/* `body` must outlive the arithmetic. */
void request_explanation_work_out(struct request_explanation *explanation,
                                  const struct pod_body *body, unsigned minor);

/* `figures` are those of the whole pod. The JSON is the members "containers" and "setBy". */
void request_explanation_write_table(struct buffer *out,
                                     const struct request_explanation *explanation,
                                     const struct resource_columns *columns);
void request_explanation_write_json(struct writer *writer,
                                    const struct request_explanation *explanation,
                                    const struct resource_columns *columns);

void request_explanation_free(struct request_explanation *explanation);

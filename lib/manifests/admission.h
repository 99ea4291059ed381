/* What the API server makes of a pod at creation: its defaults, and the LimitRanger and
 * RuntimeClass admission plugins. What it would refuse is an error. */
#pragma once

#include "manifests/manifest.h"
#include "objects/decode_scratch.h"

/* How one cluster differs from another. */
struct cluster_rules {
    unsigned minor; /* of Kubernetes 1.x */
    bool sidecars, pod_level;
};

struct admitted {
    const struct holdfast_requests *requests;
    struct scheduling_constraints constraints;
};

/* The result is valid until the viewer's next use. */
MUST_USE bool admit(struct decode_scratch *scratch, const struct manifests *manifests,
                    const struct manifest *workload, const struct cluster_rules *rules,
                    struct admitted *admitted, struct warnings *warnings, struct error *err);

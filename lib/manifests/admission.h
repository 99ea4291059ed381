/* Does to a pod what the API server does when the pod is created: defaulting, validation, and the
 * LimitRanger and RuntimeClass admission plugins. A pod that the server would refuse is an error.
 */
#pragma once

#include "manifests/manifest.h"
#include "objects/decode_scratch.h"

/* The cluster's version, and the feature gates that change what a pod requests. */
struct cluster_rules {
    unsigned minor; /* of Kubernetes 1.x */
    bool sidecars, pod_level;
};

struct admitted {
    const struct holdfast_requests *requests;
    struct scheduling_constraints constraints;
};

/* The result is valid until `scratch` is used again. */
MUST_USE bool admit(struct decode_scratch *scratch, const struct manifests *manifests,
                    const struct manifest *workload, const struct cluster_rules *rules,
                    struct admitted *admitted, struct warnings *warnings, struct error *err);

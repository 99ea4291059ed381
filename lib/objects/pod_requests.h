/* Describes a decoded Pod to libholdfast, which computes its effective requests. */
#pragma once

#include "objects/decode_scratch.h"
#include "objects/pod_body.h"

enum holdfast_role container_role(const struct container *container, bool init);

/* Both apply the rules of Kubernetes 1.`minor`. The result is valid until `scratch` is used again.
 * The second keeps only the resources that policy/cuts.h allows, and notes a cut in `cuts`. */
const struct holdfast_requests *pod_whole_requests(struct decode_scratch *scratch,
                                                   const struct pod_body *body, unsigned minor);
const struct holdfast_requests *pod_limited_requests(struct decode_scratch *scratch,
                                                     const struct pod_body *body, unsigned minor,
                                                     cut_set *cuts);

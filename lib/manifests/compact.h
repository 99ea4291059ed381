/* Reading an object leaves some kilobytes in the arena, and little of that is needed afterwards. An
 * input can have a hundred thousand workloads, so each is copied to where it takes less room. */
#pragma once

#include "manifests/manifest.h"

/* Makes a workload refer to nothing that was allocated while it was read. Its texts are then not
 * for place_of, and the parents of its places have no lines.
 *
 * Returns false, and changes nothing, if a pod has scheduling constraints, a RuntimeClass, an
 * overhead or another workload's template. Those are few, and errors about them need more places.
 */
bool workload_compact(struct manifest *manifest, struct manifests *manifests);

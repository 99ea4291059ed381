/* The JSON patch that carries out a verdict.
 *
 * Every patch starts with `test` operations for what the verdict assumed. The server therefore
 * applies it only to the pod that we saw, and only if the pod's owner has not set one of the keys
 * since. This also makes a patch safe to send twice. A merge patch or a server-side apply could
 * overwrite the owner's value. */
#pragma once

#include "objects/json_patch.h"
#include "policy/verdict.h"

void patch_write(struct buffer *out, const struct pod_facts *pod, const struct verdict *verdict);

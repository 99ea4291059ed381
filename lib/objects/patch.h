/* The JSON patch that carries out a verdict.
 *
 * Every patch first tests what the verdict took for granted, so the server applies it only to the
 * pod that we saw, and only if no owner's value has appeared since. That also makes it safe to
 * replay. A merge patch or an apply could overwrite such a value. */
#pragma once

#include "policy/verdict.h"

#define PATCH_CONTENT_TYPE "application/json-patch+json"

void patch_write(struct buffer *out, const struct pod_facts *pod, const struct verdict *verdict);

/* The request that carries out a verdict, for the controller and for `holdfast release`. */
#pragma once

#include "kube/transport.h"
#include "policy/verdict.h"
#include "wire/meta.h"

/* The request's body is put in `body`. */
struct request pod_patch_request(struct buffer *body, const char *namespace, const char *name,
                                 const struct pod_facts *pod, const struct verdict *verdict);

/* Checks by the metadata in the reply that the verdict was stored. A mutating webhook can accept a
 * patch and undo it in the same request. */
bool pod_patch_check(const struct meta *meta, const struct verdict *verdict, struct error *err);

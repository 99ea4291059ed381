/* The request that carries out a verdict, for the controller and for `holdfast release`. */
#pragma once

#include "kube/transport.h"
#include "policy/verdict.h"

void pod_patch_send(const struct client *client, struct call *call, const char *namespace,
                    const char *name, const struct pod_facts *pod, const struct verdict *verdict);

/* Succeeds only if the verdict was stored, and then gives the pod's new resourceVersion. */
MUST_USE bool pod_patch_read(const struct reply *reply, const struct verdict *verdict,
                             uint64_t *resource_version, struct error *err);

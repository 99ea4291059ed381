/* A Pod, from the API server's bytes to the core's view of it. */
#pragma once

#include "base/error.h"
#include "objects/affinity.h"
#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

/* A field selector. Finished pods count for nothing, so the server need not send them; in a watch,
 * one that finishes arrives as deleted. */
#define UNFINISHED_PODS "status.phase!%3DSucceeded,status.phase!%3DFailed"

struct requirements {
    bool present;
    struct array requests; /* of struct pair */
};

struct container {
    struct span name, restart_policy;
    struct requirements resources;
};

enum holdfast_role container_role(const struct container *container, bool init);

struct pod_body {
    struct meta meta;
    struct span node, phase;
    struct moment started;
    struct array containers, init_containers, statuses, init_statuses, conditions;
    struct array overhead, allocated, node_selector;
    struct node_affinity affinity;
    struct requirements spec_resources, status_resources;
};

extern const struct field pod_fields[];

/* As far as the metadata tells them, which is enough for a patch. */
MUST_USE bool pod_facts_of(const struct meta *meta, struct pod_facts *facts, struct error *err);

/* Applies the rules of Kubernetes 1.`minor`. The view is valid until the viewer's next use, and no
 * longer than the body. */
MUST_USE bool pod_view_of(struct decode_scratch *scratch, const struct pod_body *body,
                          unsigned minor, struct pod_view *view, struct error *err);

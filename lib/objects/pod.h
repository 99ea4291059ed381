/* Decodes a Pod, and builds the view of it that policies and the ledger use. */
#pragma once

#include "base/error.h"
#include "objects/affinity.h"
#include "objects/decode_scratch.h"
#include "policy/facts.h"
#include "wire/meta.h"

extern const struct api_resource pod_resource;

/* A field selector that leaves out finished pods, which are neither held nor counted. In a watch, a
 * pod that finishes arrives as deleted. */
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
    struct span node, phase, restart_policy;
    int64_t priority, active_deadline_seconds, grace_period_seconds;
    struct moment started;
    struct array containers, init_containers, statuses, init_statuses, conditions;
    struct array overhead, allocated, node_selector, tolerations;
    struct node_affinity affinity;
    struct requirements spec_resources, status_resources;
};

extern const struct field pod_fields[];

/* Fills in the facts that the metadata alone gives. They are enough to build a patch. */
MUST_USE bool pod_facts_of(const struct meta *meta, struct pod_facts *facts, struct error *err);

/* Computes requests by the rules of Kubernetes 1.`minor`. What is over the limits of policy/cuts.h
 * is cut. The view is valid until `body` is freed or `scratch` is used again. */
MUST_USE bool pod_view_of(struct decode_scratch *scratch, const struct pod_body *body,
                          unsigned minor, struct pod_view *view, struct error *err);

/* The requests alone, with no resource cut. They are valid for as long as a view is. */
const struct holdfast_requests *pod_whole_requests(struct decode_scratch *scratch,
                                                   const struct pod_body *body, unsigned minor);

/* What the core needs to know of the cluster's objects, whatever format they came in. */
#pragma once

#include <holdfast/requests.h>
#include <holdfast/selector.h>

#include "policy/pod_annotations.h"
#include "policy/uid.h"

/* The administrator's choices. */
struct settings {
    key_set autoscalers;
    millis max_hold;                       /* 0 for none */
    const struct holdfast_selector *scope; /* the namespaces to manage; NULL for all */
    const char *scope_text;                /* as typed, for the status; "" for all */
    const struct holdfast_selector
        *spot; /* the nodes that the cloud may take back; NULL for none */
    const char *spot_text;
};

/* The part of a pod that the ledger keeps as it is. */
struct pod_facts {
    uint64_t resource_version; /* its resourceVersion */
    millis started;            /* status.startTime; NEVER while it has none */
    struct pod_annotations annotations;
    bool terminating, scheduled, daemon, mirror;
    struct uid uid;
};

/* What a policy selects a pod by. */
struct selector_inputs {
    struct span labels;     /* packed; see labels.h */
    struct span owner_kind; /* of its controller; empty for a bare pod */
    struct span placement;  /* see placement.h */
};

/* What is known of the node that a pod is on. */
struct pod_site {
    bool is_known;  /* the pod is bound, and we have that Node */
    bool is_unsure; /* it is bound, and we may be missing Nodes */
    struct span labels;
};

/* A view is valid for the call that it is passed to. */
struct pod_view {
    struct span namespace, name, node;
    struct pod_facts facts;
    struct selector_inputs inputs;
    bool finished;
    const struct holdfast_requests *requests;
};

struct namespace_view {
    struct span name;
    uint64_t resource_version;
    bool terminating;
    struct span labels; /* packed; see labels.h */
    const struct pair *annotations;
    size_t annotation_count;
};

struct node_view {
    struct span name;
    uint64_t resource_version;
    struct span labels;
    const struct holdfast_requests *allocatable;
};

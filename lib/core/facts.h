/* What the core needs to know of the cluster's objects, whatever format they came in. */
#pragma once

#include <holdfast/requests.h>
#include <holdfast/selector.h>

#include "core/marks.h"
#include "core/uid.h"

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
    uint64_t version; /* its resourceVersion */
    millis started;   /* status.startTime; NEVER while it has none */
    struct marks marks;
    bool terminating, scheduled, daemon, mirror;
    struct uid uid;
};

/* What a policy selects a pod by. */
struct pod_traits {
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
    struct pod_traits traits;
    bool finished;
    const struct holdfast_requests *requests;
};

struct namespace_view {
    struct span name;
    uint64_t version;
    bool terminating;
    struct span labels; /* packed; see labels.h */
    const struct pair *annotations;
    size_t annotation_count;
};

struct node_view {
    struct span name;
    uint64_t version;
    struct span labels;
    const struct holdfast_requests *allocatable;
};

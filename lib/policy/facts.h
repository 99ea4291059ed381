/* What policies and the ledger need to know about pods, namespaces and nodes. These structs are the
 * same whether the object arrived as JSON, protobuf or YAML. */
#pragma once

#include <holdfast/requests.h>
#include <holdfast/selector.h>

#include "policy/pod_annotations.h"
#include "policy/uid.h"

/* The flags with which the administrator limits or shapes every policy. */
struct settings {
    key_set autoscalers;
    millis max_hold;                       /* 0 for no limit */
    const struct holdfast_selector *scope; /* the namespaces to manage; NULL for all */
    const char *scope_text;                /* `scope` as typed, for the status; "" for all */
    const struct holdfast_selector *spot;  /* selects the spot nodes; NULL for none */
    const char *spot_text;
};

/* The fields of a pod that the ledger stores unchanged. */
struct pod_facts {
    uint64_t resource_version;
    millis started; /* status.startTime; NEVER while it has none */
    struct pod_annotations annotations;
    bool terminating, scheduled, daemon, mirror;
    struct uid uid;
};

/* The fields of a pod that a policy's selectors are matched against. */
struct selector_inputs {
    struct span labels;     /* packed; see labels.h */
    struct span owner_kind; /* the kind of its controller; empty for a bare pod */
    struct span placement;  /* see placement.h */
};

/* What is known of the node that a pod is on. */
struct pod_site {
    bool is_known;  /* the pod is bound to a node, and we have that Node */
    bool is_unsure; /* the pod is bound, but our list of Nodes may be incomplete */
    struct span labels;
};

/* A view borrows its strings from the decoder. It is valid only during the call that it is passed
 * to, so copy what you want to keep. */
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

/* What a set of manifests would request on one cluster: by workload, namespace and NodePool. */
#pragma once

#include "ledger/totals.h"
#include "manifests/admission.h"
#include "wire/writer.h"

struct workload_estimate {
    const struct manifest *manifest;
    struct totals per_pod, total;
};

/* A namespace, in which a DaemonSet counts as one pod, or one node of a pool. */
struct group_estimate {
    struct span name;
    struct totals total;
    struct array daemon_sets; /* of a pool: struct span, "NAMESPACE/NAME", sorted */
};

struct estimate {
    struct cluster_rules rules;
    struct array workloads;         /* of struct workload_estimate, in the order of the input */
    struct array namespaces, pools; /* of struct group_estimate, by name */
    size_t owned;                   /* workloads that are left out, since their owners count */
    struct warnings warnings;
    struct arena arena;
};

/* Fills a zeroed estimate, which is to be freed even on failure, and before the manifests. */
MUST_USE bool estimate_make(struct estimate *estimate, const struct manifests *manifests,
                            const struct cluster_rules *rules, struct error *err);

void estimate_free(struct estimate *estimate);

/* Given two estimates of the same manifests and a workload of `after`, returns the same workload in
 * `before`. Returns NULL if its pods request the same in both. */
const struct workload_estimate *estimate_changed(const struct estimate *before,
                                                 const struct estimate *after,
                                                 const struct workload_estimate *workload);

/* The members of a JSON document, or tables. If `before` is not NULL, only changed
 * workloads are listed. */
void estimate_write_json(struct writer *writer, const struct estimate *before,
                         const struct estimate *estimate);
void estimate_write_tables(struct buffer *out, const struct estimate *before,
                           const struct estimate *estimate);

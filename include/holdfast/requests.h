/* A pod's effective requests: what the scheduler reserves for it and what a quota charges.
 *
 * Describe a pod as the API server stores it, defaults applied, then compute:
 *
 *     struct holdfast_pod *pod = holdfast_pod_new();
 *     size_t app = holdfast_pod_add_container(pod, HOLDFAST_ROLE_CONTAINER);
 *     holdfast_pod_request(pod, app, HOLDFAST_SOURCE_SPEC, "cpu", 3, 1500);
 *     const struct holdfast_requests *requests = holdfast_pod_compute(pod, 34);
 *
 * Like all of the library, these functions abort when memory runs out. */
#ifndef HOLDFAST_REQUESTS_H
#define HOLDFAST_REQUESTS_H

#include <holdfast/quantity.h>

#ifdef __cplusplus
extern "C" {
#endif

struct holdfast_pod;
struct holdfast_requests; /* a resource list, sorted by name, without the resources that are zero */

enum holdfast_role {
    HOLDFAST_ROLE_CONTAINER,
    HOLDFAST_ROLE_SIDECAR, /* an init container with restartPolicy: Always */
    HOLDFAST_ROLE_INIT,
};

enum holdfast_source {
    HOLDFAST_SOURCE_SPEC,      /* resources.requests in the spec */
    HOLDFAST_SOURCE_ACTUAL,    /* resources.requests in the status */
    HOLDFAST_SOURCE_ALLOCATED, /* allocatedResources in the status */
    HOLDFAST_SOURCE_OVERHEAD,  /* spec.overhead; for HOLDFAST_WHOLE_POD only */
};

/* The parts add up to the request. */
enum holdfast_part {
    HOLDFAST_PART_CONTAINERS,
    HOLDFAST_PART_SIDECARS,
    HOLDFAST_PART_INIT,      /* what the peak of the init containers adds */
    HOLDFAST_PART_POD_LEVEL, /* what a pod-level request adds; negative if it is the smaller */
    HOLDFAST_PART_OVERHEAD,
};

/* Pass this as the container for an amount that belongs to the pod as a whole. */
#define HOLDFAST_WHOLE_POD ((size_t)0)

struct holdfast_pod *holdfast_pod_new(void);
void holdfast_pod_free(struct holdfast_pod *pod); /* accepts NULL */

/* Empties the pod, so that its memory can be reused for the next one. */
void holdfast_pod_clear(struct holdfast_pod *pod);

/* Returns the container's number. Add sidecars and init containers in the order of the spec. */
size_t holdfast_pod_add_container(struct holdfast_pod *pod, enum holdfast_role role);

/* Sets one amount. The name is copied. A negative amount, which only a status can have, counts as
 * zero. */
void holdfast_pod_request(struct holdfast_pod *pod, size_t container, enum holdfast_source source,
                          const char *name, size_t name_length, holdfast_quantity amount);

/* Records that the status has a `resources` field, even an empty one. Before Kubernetes 1.37, a
 * status without that field is ignored. Setting any HOLDFAST_SOURCE_ACTUAL amount implies this. */
void holdfast_pod_set_reported(struct holdfast_pod *pod, size_t container);

/* Notes that the PodResizePending condition has the reason Infeasible. */
void holdfast_pod_set_infeasible(struct holdfast_pod *pod);

/* Applies the rules of Kubernetes 1.`minor`, in O(n log n) for n amounts. The result belongs to the
 * pod, and is valid until the pod is next passed to any function. */
const struct holdfast_requests *holdfast_pod_compute(struct holdfast_pod *pod, unsigned minor);

size_t holdfast_requests_count(const struct holdfast_requests *requests);

/* The name ends in NUL. `length` may be NULL. */
const char *holdfast_requests_name(const struct holdfast_requests *requests, size_t index,
                                   size_t *length);

holdfast_quantity holdfast_requests_total(const struct holdfast_requests *requests, size_t index);
holdfast_quantity holdfast_requests_part(const struct holdfast_requests *requests, size_t index,
                                         enum holdfast_part part);

#ifdef __cplusplus
}
#endif

#endif

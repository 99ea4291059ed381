/* Which of the autoscalers' protective annotations a pod has, and which of them holdfast added. The
 * marker (MARKER_KEY) is an annotation that lists the keys that holdfast added. */
#pragma once

#include "base/buffer.h"
#include "base/time.h"

#define MARKER_KEY "holdfast.sh/managed"
#define IGNORE_KEY "holdfast.sh/ignore"
#define DO_NOT_DISRUPT_KEY "karpenter.sh/do-not-disrupt"

/* Sorted by annotation key, which is also the order in which the marker lists them. */
enum autoscaler { CLUSTER_AUTOSCALER, DESCHEDULER, KARPENTER, AUTOSCALER_COUNT };

extern const struct autoscaler_key {
    const char *name, *key, *value;
} autoscalers[AUTOSCALER_COUNT];

/* A set of autoscalers. Each has one annotation key, so it is also a set of keys. */
typedef uint8_t key_set;
#define KEY_OF(autoscaler) ((key_set)(1U << (autoscaler)))

struct pod_annotations {
    millis own_duration; /* the duration under Karpenter's key, or 0 if none */
    key_set present;     /* keys that the pod has, with any value */
    key_set standard;    /* keys with the value that holdfast writes */
    key_set listed;      /* keys that the marker lists */
    key_set ineffective; /* keys with a value that the autoscaler ignores, such as "True" */
    bool annotated;      /* the pod has any annotation at all */
    bool has_marker;
    bool odd_marker; /* the marker differs from what holdfast would write for `listed` */
    bool ignored;
};

/* Reads the `count` annotations of a pod. */
struct pod_annotations pod_annotations_read(const struct pair *pairs, size_t count);

/* The keys that holdfast owns: the marker lists them, and they still have holdfast's value. */
key_set held_keys(const struct pod_annotations *annotations);

/* Changes `annotations` as a patch would that leaves holdfast owning exactly `keys`. */
void set_held_keys(struct pod_annotations *annotations, key_set keys);

struct marker {
    char text[160];
};

struct marker marker_format(key_set keys);

/* What a pod's annotations say about protection, and whose they are. */
#pragma once

#include "base/buffer.h"
#include "base/time.h"

#define MARKER_KEY "holdfast.sh/managed"
#define IGNORE_KEY "holdfast.sh/ignore"
#define DO_NOT_DISRUPT_KEY "karpenter.sh/do-not-disrupt"

/* In the order of their keys, which is the order of the marker. */
enum autoscaler { CLUSTER_AUTOSCALER, DESCHEDULER, KARPENTER, AUTOSCALER_COUNT };

extern const struct autoscaler_key {
    const char *name, *key, *value;
} autoscalers[AUTOSCALER_COUNT];

/* A set of autoscalers, or equally of their keys. */
typedef uint8_t key_set;
#define KEY_OF(autoscaler) ((key_set)(1U << (autoscaler)))

struct pod_annotations {
    millis own_duration; /* a duration under Karpenter's key, or 0 */
    key_set present;     /* the pod has these keys, with any value */
    key_set standard;    /* these have the value that holdfast writes */
    key_set listed;      /* the marker names these */
    key_set ineffective; /* these have a value that their autoscaler passes over, such as "True" */
    bool annotated;      /* the pod has any annotation at all */
    bool has_marker;
    bool odd_marker; /* its text is not the one that holdfast would write for `listed` */
    bool ignored;
};

/* Reads the `count` annotations of a pod. */
struct pod_annotations pod_annotations_read(const struct pair *pairs, size_t count);

/* The keys that are holdfast's: listed in the marker, and with holdfast's value. */
key_set held_keys(const struct pod_annotations *annotations);

/* What a patch does that leaves these keys as holdfast's. */
void set_held_keys(struct pod_annotations *annotations, key_set keys);

struct marker {
    char text[160];
};

struct marker marker_format(key_set keys);

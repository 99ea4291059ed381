/* HorizontalPodAutoscalers and KEDA's ScaledObjects, which set a workload's range of replicas. */
#pragma once

#include "manifests/manifest.h"

/* These fill the manifest's autoscaler. */
MUST_USE bool horizontal_pod_autoscaler_read(const struct yaml_value *object,
                                             struct manifest *manifest, struct manifests *manifests,
                                             struct error *err);
MUST_USE bool scaled_object_read(const struct yaml_value *object, struct manifest *manifest,
                                 struct manifests *manifests, struct error *err);

/* Gives each autoscaler's range to the workload that it scales. */
void autoscalers_apply(struct manifests *manifests);

/* Reads Karpenter's NodePools and node classes. Each function fills the union of the manifest. */
#pragma once

#include "manifests/manifest.h"

MUST_USE bool node_pool_read(const struct yaml_value *object, struct manifest *manifest,
                             struct manifests *manifests, struct error *err);
MUST_USE bool ec2_node_class_read(const struct yaml_value *object, struct manifest *manifest,
                                  struct manifests *manifests, struct error *err);
MUST_USE bool aks_node_class_read(const struct yaml_value *object, struct manifest *manifest,
                                  struct manifests *manifests, struct error *err);

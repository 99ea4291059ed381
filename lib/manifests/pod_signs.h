/* Guesses whether an object of an unknown kind makes pods, so that none is left out in silence. */
#pragma once

#include "manifests/manifest.h"

/* Sets the workload's `uncounted` if there is a sign of pods in the object. */
MUST_USE bool pod_signs_find(const struct yaml_value *object, struct manifest *manifest,
                             struct error *err);

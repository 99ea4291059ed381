/* Tells from its containers' states whether a pod is stuck: bound, and unable to run. */
#pragma once

#include "objects/pod_body.h"
#include "policy/facts.h"

struct stuck pod_stuck(const struct pod_body *body);

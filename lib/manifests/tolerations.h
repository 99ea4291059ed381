/* The tolerations of a DaemonSet in a manifest. */
#pragma once

#include "policy/taints.h"
#include "wire/yaml.h"

/* Refuses the operators, values and effects that the server would. */
MUST_USE bool tolerations_check(struct array tolerations, struct error *err);

/* Whether a DaemonSet's pod with these tolerations can be scheduled despite the taint. */
bool taint_is_tolerated(const struct taint *taint, struct array tolerations);

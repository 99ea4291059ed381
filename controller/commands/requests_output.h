/* What `holdfast requests` prints. The list that -o name and --sort-by are about is that of the
 * workloads. Both functions fail, and add nothing, if --sort-by is wrong. */
#pragma once

#include "cli/output.h"
#include "manifests/comparison.h"

MUST_USE bool requests_output_estimate(struct output *output, const struct estimate *estimate,
                                       struct error *err);
MUST_USE bool requests_output_comparison(struct output *output, const struct comparison *comparison,
                                         struct error *err);

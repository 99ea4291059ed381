/* The LimitRanges of each namespace, folded into one, so that a pod is checked only once. */
#pragma once

#include "manifests/manifest.h"

/* A zeroed one is empty. */
struct limit_ranges {
    struct table by_namespace;
    struct arena arena;
};

/* The first default for a resource wins, and so do the tightest min and max. */
MUST_USE bool limit_ranges_fold(struct limit_ranges *ranges, const struct manifests *manifests,
                                struct error *err);

/* Its lists are empty if the namespace has no LimitRange. */
const struct limit_range *limit_ranges_of(const struct limit_ranges *ranges, struct span namespace);

void limit_ranges_free(struct limit_ranges *ranges);

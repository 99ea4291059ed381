/* --kube-version and --feature-gates. */
#pragma once

#include "cli/flags.h"
#include "manifests/admission.h"

enum { VERSIONS_LIMIT = 2 };

enum gate { GATE_SIDECARS, GATE_POD_LEVEL, GATE_COUNT };

struct rules_options {
    unsigned minors[VERSIONS_LIMIT];
    size_t count;
    struct {
        bool given, on;
    } gates[GATE_COUNT];
};

/* They fill a struct rules_options. */
extern const struct flag rules_flags[];

/* The rules of the `index`th version, or of the default one if none is given. Warns of a gate that
 * a given version does not let anyone set. */
struct cluster_rules rules_of(const struct rules_options *options, size_t index);

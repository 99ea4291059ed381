/* The kinds of object that are read from manifests, and how. */
#pragma once

#include "manifests/manifest.h"

struct manifest_kind {
    const char *name, *group;
    enum manifest_role role;

    /* Fills the union of the manifest. */
    bool (*read)(const struct yaml_value *object, struct manifest *manifest,
                 struct manifests *manifests, struct error *err);
};

/* NULL for any other kind, such as another project's Job. The case of the name is not checked. */
const struct manifest_kind *manifest_kind_of(struct span api_version, struct span name);

/* The kinds of object that have code of their own to read them. For the rest, see kind_table.h. */
#pragma once

#include "manifests/manifest.h"

struct manifest_kind {
    const char *name, *group;
    enum manifest_role role;
    bool cluster_wide;

    /* Fills the union of the manifest. */
    bool (*read)(const struct yaml_value *object, struct manifest *manifest,
                 struct manifests *manifests, struct error *err);
};

/* NULL for any other kind, such as another project's Job. The case of the name is not checked. */
const struct manifest_kind *manifest_kind_of(struct span api_version, struct span name);

/* How many pods the JobSpec under `path` runs at once. */
MUST_USE bool job_spec_count_pods(const struct yaml_value *value, const char *path, int64_t *pods,
                                  struct error *err);

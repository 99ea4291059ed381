/* Reads an object of a custom kind by its row in the table. */
#pragma once

#include "manifests/kind_table.h"
#include "manifests/manifest.h"

/* Fills the manifest's workload. If the object is not as the row expects, the workload gets no
 * groups, and `uncounted` says why. */
MUST_USE bool custom_workload_read(const struct yaml_value *object, const struct kind_row *row,
                                   struct manifest *manifest, struct manifests *manifests,
                                   struct error *err);

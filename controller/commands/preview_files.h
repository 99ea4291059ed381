/* holdfast preview -f */
#pragma once

#include "cli/output.h"
#include "cli/snapshot.h"
#include "manifests/policy_files.h"

/* Reads the cluster into a snapshot that has begun, lays the objects over it, and prints what
 * changes. Returns the exit status. */
int preview_files(struct snapshot *snapshot, const struct policy_files *files, bool strict,
                  struct output *output);

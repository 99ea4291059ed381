/* Finds the objects in a file: in its documents and its Lists, but not among Helm's extras. */
#pragma once

#include "manifests/manifest.h"

/* Adds the objects of one file. After a failure, only manifests_free may be called. */
MUST_USE bool manifests_read(struct manifests *manifests, const char *file, struct span text,
                             struct error *err);

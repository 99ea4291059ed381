/* Reads the files that -f, --base and --kinds name. */
#pragma once

#include "manifests/kind_table.h"
#include "manifests/manifest.h"

/* Adds each of `paths`, an array of terminated struct span, and links the manifests. A path is a
 * file, "-" for standard input, or a directory, of which the .yaml, .yml and .json files are read
 * in the order of their names. */
MUST_USE bool requests_read_manifests(struct manifests *manifests, struct array paths,
                                      bool recursive, struct error *err);

/* Fills a zeroed table with the built-in rows and with those in the files. */
MUST_USE bool requests_read_kinds(struct kind_table *table, struct array paths, struct error *err);

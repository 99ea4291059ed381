/* Finds the manifests that -f names. */
#pragma once

#include "manifests/manifest.h"

/* Adds a file, standard input for "-", or a directory's .yaml, .yml and .json files by name. */
MUST_USE bool requests_read_input(struct manifests *manifests, const char *path, bool recursive,
                                  struct error *err);

/* Tells manifests from the other YAML and JSON files in a repository, such as values.yaml. */
#pragma once

#include "base/span.h"

/* Whether the text has a manifest in it, even a broken one. */
bool looks_like_manifests(struct span text);

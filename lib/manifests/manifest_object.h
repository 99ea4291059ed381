/* Reads one object, whether its kind is built in, in the table of custom kinds, or unknown. */
#pragma once

#include "manifests/manifest.h"

struct object_type {
    struct span api_version, kind;
};

MUST_USE bool manifests_add_object(struct manifests *manifests, const struct yaml_value *object,
                                   struct object_type type, struct error *err);

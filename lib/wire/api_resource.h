/* A kind of object, as the API server's paths name it. */
#pragma once

#include <stdbool.h>

struct api_resource {
    const char *group; /* "" for the core group */
    const char *version;
    const char *name; /* in the plural: "pods" */
    bool custom;      /* a CRD defines it: it has no protobuf form, and it can come and go */
};

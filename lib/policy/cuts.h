/* Anyone who can create a pod can make any part of it as large as the API server will store, which
 * is over a megabyte. So holdfast keeps each part only up to a limit, far above what real pods
 * have. A part that is over its limit is cut, in a way that errs toward protection. */
#pragma once

#include <stdint.h>

enum cut {
    CUT_LABELS = 1 << 0,      /* none are kept, and it matches every selector */
    CUT_PLACEMENT = 1 << 1,   /* it fits every node; the limits are in placement.h */
    CUT_TOLERATIONS = 1 << 2, /* it tolerates every taint */
    CUT_RESOURCES = 1 << 3,   /* cpu, memory and the first of the others are kept, each exactly */
};

typedef uint8_t cut_set;

enum { LABELS_BYTES = 8192, TOLERATIONS_BYTES = 4096 };

/* Of resources other than cpu and memory: how many, and the bytes of all their names. */
enum { OTHER_RESOURCES = 16, OTHER_RESOURCES_BYTES = 1024 };

/* The longest value of holdfast.sh/owner-kinds. No policy can name a longer kind, so a pod's can be
 * shortened to one byte more without changing any verdict. */
enum { OWNER_KINDS_BYTES = 1024 };

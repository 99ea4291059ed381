#pragma once

#include <holdfast/requests.h>

enum { PART_COUNT = HOLDFAST_PART_OVERHEAD + 1 };

/* The request for one resource, split into the parts of enum holdfast_part. */
struct breakdown {
    holdfast_quantity of[PART_COUNT];
};

static inline holdfast_quantity breakdown_total(const struct breakdown *breakdown)
{
    holdfast_quantity total = 0;

    for (int part = 0; part < PART_COUNT; part++)
        total += breakdown->of[part];
    return total;
}

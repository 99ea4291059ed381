#pragma once

#include <holdfast/requests.h>

enum { PART_COUNT = HOLDFAST_PART_OVERHEAD + 1 };

/* One resource's request, by where it comes from. */
struct parts {
    holdfast_quantity of[PART_COUNT];
};

static inline holdfast_quantity parts_total(const struct parts *parts)
{
    holdfast_quantity total = 0;

    for (int part = 0; part < PART_COUNT; part++)
        total += parts->of[part];
    return total;
}

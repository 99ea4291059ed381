/* Kubernetes resource quantities, exactly: no floating point, and wider than 64 bits. */
#ifndef HOLDFAST_QUANTITY_H
#define HOLDFAST_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A count of thousandths, which is the precision that the API server stores for a pod. */
__extension__ typedef __int128 holdfast_quantity;

/* 1e27 whole units. A magnitude that reaches this is saturated: the true one may be larger.
 * More than 100 million saturated quantities can be added with `+` before the type overflows. */
#define HOLDFAST_QUANTITY_MAX ((holdfast_quantity)1000000000000000 * 1000000000000000)

/* A buffer size that fits any formatted quantity and its NUL. */
#define HOLDFAST_QUANTITY_SIZE 48

/* Reads "250m", "1.5Gi", "1e3" and the rest of the grammar, in time linear in `length`.
 * As in Kubernetes, part of a thousandth rounds away from zero, and a value with a binary suffix is
 * capped at 2^63-1. Returns false, leaving `quantity` alone, if the text is not a quantity. */
bool holdfast_quantity_parse(const char *text, size_t length, holdfast_quantity *quantity)
    __attribute__((warn_unused_result));

/* Limits a sum to plus or minus HOLDFAST_QUANTITY_MAX. */
holdfast_quantity holdfast_quantity_clamp(holdfast_quantity quantity);

bool holdfast_quantity_is_saturated(holdfast_quantity quantity);

/* Whether the resource is measured in bytes: memory, storage and huge pages. */
bool holdfast_resource_is_bytes(const char *name, size_t length);

/* Writes the clamped quantity in Kubernetes' notation, exactly, and returns `text`.
 * A count is "1750m" or "12". Bytes take a binary suffix where one is exact, else a decimal one. */
char *holdfast_quantity_format(holdfast_quantity quantity, bool bytes,
                               char text[HOLDFAST_QUANTITY_SIZE]);

#ifdef __cplusplus
}
#endif

#endif

/* A tally as it is published: which resources are listed, and their JSON. */
#pragma once

#include "ledger/totals.h"
#include "wire/writer.h"

/* With these, no tenant's resource names can push a ConfigMap past its 1 MiB: a name appears in
 * nine lists at most, and an escape makes a byte six at most. */
enum { RESOURCES_LISTED = 100, RESOURCE_NAME_LIMIT = 317, RESOURCE_NAMES_BUDGET = 8192 };

enum share { SHARE_TOTAL, SHARE_PROTECTED, SHARE_DISRUPTABLE, SHARE_PENDING, SHARE_DAEMONS };

struct resource_columns {
    const struct totals *totals;
    const struct resource_total *rows[RESOURCES_LISTED]; /* cpu, memory, then the others by name */
    size_t count;
    bool truncated;
};

/* Lists up to `limit` resources: cpu and memory, then those that the most pods request. Valid until
 * the tally changes. */
void columns_choose(struct resource_columns *columns, const struct totals *totals, size_t limit);

int64_t share_pods(const struct totals *totals, enum share share);
holdfast_quantity share_amount(const struct resource_total *row, enum share share);

struct amount_text {
    char text[HOLDFAST_QUANTITY_SIZE];
};

/* Exact, in Kubernetes' notation. */
struct amount_text amount_format(struct span resource, holdfast_quantity amount);

void columns_write_list(struct writer *writer, const char *key,
                        const struct resource_columns *columns, enum share share);

/* Writes the member "saturated", if that applies. */
void columns_write_saturation(struct writer *writer, const struct resource_columns *columns,
                              enum share share);

/* Writes the members "pods" and "requests", and "saturated" where it applies. */
void columns_write_share(struct writer *writer, const struct resource_columns *columns,
                         enum share share);

/* Writes the members "total", "protected", "disruptable" and "pending". */
void columns_write_shares(struct writer *writer, const struct resource_columns *columns);

void columns_write_breakdown(struct writer *writer, const struct resource_columns *columns);
